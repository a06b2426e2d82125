// The tuner that learns over iterations, from switches' counters alone.
#include "sim/simulated.h"
#include "weir/core/error.h"

namespace weir::test {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// Two flows of this ring are hashed to one uplink.
RunResult demo(Overrides overrides = {}) {
  overrides.emplace_back("workloads.job.iterations=100");
  return simulated(shipped("demo"), overrides);
}

std::vector<std::string> remarks_of(const RunResult& result) {
  std::vector<std::string> texts;
  texts.reserve(result.control.remarks.size());
  for (const Remark& remark : result.control.remarks) texts.push_back(remark.text);
  return texts;
}

uint64_t changes_in(const RunResult& result) {
  return result.control.threshold_changes + result.control.moves + result.control.nic_changes;
}

double settled_us(const RunResult& result) {
  return to_us(result.workloads.at(0).settled_iteration);
}

TEST(Learning, ItPinsCollidingFlowsApartAndThenRests) {
  const RunResult result = demo();
  EXPECT_LT(settled_us(result), 0.7 * settled_us(demo({"policy.controller=null"})));
  EXPECT_THAT(remarks_of(result), Contains(StartsWith("keep: the job ran")));
  EXPECT_THAT(remarks_of(result).back(), StartsWith("rest:"));
}

TEST(Learning, ItLeavesAHealthyFabricAlone) {
  const RunResult result = demo({"topology={kind: star, hosts: 4, rate: 1Gbps}"});
  EXPECT_EQ(changes_in(result), 0);
  EXPECT_THAT(remarks_of(result), Contains("rest: no queue marks, pauses or drops"));
}

TEST(Learning, InShadowItProposesAndChangesNothing) {
  const RunResult result = demo({"policy.controller.mode=shadow"});
  EXPECT_EQ(completion_us(result), completion_us(demo({"policy.controller=null"})));
  EXPECT_THAT(remarks_of(result), Contains("take back: it was only proposed"));
  EXPECT_THAT(remarks_of(result), Each(Not(StartsWith("keep:"))));
}

TEST(Learning, WhatDoesNotPayIsTakenBack) {
  const RunResult result = simulated(R"(calibration: ideal
topology: {kind: star, hosts: 3, rate: 1Gbps}
policy:
  classes: [{name: training, ecn: {kmin: 40KB, kmax: 160KB}}]
  controller: {kind: adaptive, telemetry: switch}
workloads: [{kind: incast, receiver: h0, size: 200MB}])");
  ASSERT_GE(result.control.thresholds.size(), 2);
  EXPECT_NE(result.control.thresholds.front().after.kmax, 160_KB);
  EXPECT_EQ(result.control.thresholds.back().after.kmax, 160_KB);
  EXPECT_THAT(remarks_of(result).back(), HasSubstr("nothing more to try"));
}

TEST(Learning, ATrialIsTakenBackThoughItsJobHasEnded) {
  const RunResult result = simulated(R"(calibration: ideal
topology: {kind: star, hosts: 5, rate: 1Gbps}
policy:
  classes: [{name: training, ecn: {kmin: 40KB, kmax: 160KB}}]
  controller: {kind: adaptive, telemetry: switch}
workloads:
  - {kind: incast, senders: [h1, h2], receiver: h0, size: 42MB}
  - {kind: flows, flows: [{src: h3, dst: h4, size: 1MB}], start: 3s})");
  ASSERT_EQ(result.control.thresholds.size(), 2);
  EXPECT_EQ(result.control.thresholds.back().after.kmax, 160_KB);
  EXPECT_LT(result.control.thresholds.back().at, 2_s);
}

TEST(Learning, ItNoticesTheNextJob) {
  const RunResult result = simulated(R"(calibration: ideal
topology: {kind: star, hosts: 4, rate: 1Gbps}
policy: {controller: {kind: adaptive, telemetry: switch}}
workloads:
  - {name: first, kind: flows, flows: [{src: h1, dst: h0, size: 250MB}]}
  - {name: next, kind: incast, senders: [h0, h1], receiver: h2, size: 200MB, after: first})");
  EXPECT_THAT(remarks_of(result), Contains(StartsWith("notice: the job has changed")));
  ASSERT_FALSE(result.control.thresholds.empty());
  EXPECT_GT(result.control.thresholds.front().at, 2_s);
}

TEST(Learning, CountersThatWrapChangeNothingAndWorseOnesOnlyDelayIt) {
  const auto under = [](const std::string& fault) {
    return demo({"faults=[{kind: bad-telemetry, " + fault + "}]"});
  };
  const RunResult clean = demo();
  EXPECT_EQ(remarks_of(under("counters: wrap")), remarks_of(clean));
  for (const char* fault : {"counters: reset, at: 550ms", "lag: 150ms", "missing: 0.1",
                            "absent: [marks, paused_us, watchdog]"})
    EXPECT_LT(settled_us(under(fault)), 1.1 * settled_us(clean)) << fault;
  EXPECT_EQ(changes_in(under("absent: [sent_bytes]")), 0);
}

TEST(Learning, SettingsThatSwitchesCannotServeAreRefused) {
  for (const auto& [change, words] :
       {std::pair("policy.controller.interval=1ms", "100"),
        std::pair("policy.controller.pacing=on", "pacing"),
        std::pair("policy.controller.kind=free-buffer", "free-buffer")}) {
    const std::string setting = change;
    EXPECT_THAT([&] { scenario_of(shipped("demo"), {setting}); },
                ::testing::ThrowsMessage<InputError>(HasSubstr(words)));
  }
}

}  // namespace
}  // namespace weir::test
