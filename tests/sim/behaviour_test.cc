#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/simulated.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

TEST(Behaviour, PfcAndRateControlEachMakeTheirOwnDifference) {
  std::set<double> completions;
  for (const bool lossless : {true, false}) {
    for (const bool dcqcn : {true, false}) {
      const RunResult result = simulated(
          shipped("incast"),
          {"topology.buffer=4MB",
           std::string("policy.classes.training.lossless=") + (lossless ? "true" : "false"),
           std::string("policy.classes.training.cc=") + (dcqcn ? "dcqcn" : "none")});
      EXPECT_EQ(result.fabric.pause_frames > 0, lossless);
      EXPECT_EQ(result.fabric.drops > 0, !lossless);
      EXPECT_EQ(result.cnps > 0, dcqcn);
      EXPECT_EQ(result.flows.payload, 32_MB);
      completions.insert(completion_us(result));
    }
  }
  EXPECT_EQ(completions.size(), 4);
}

TEST(Behaviour, LowerThresholdsGiveShorterQueues) {
  const auto peak = [](const std::string& ecn) {
    return simulated(kSmallIncast, {"policy.classes.training.ecn=" + ecn}).fabric.queue_peak;
  };
  EXPECT_LT(peak("{kmin: 20KB, kmax: 80KB}") * 2, peak("{kmin: 400KB, kmax: 1600KB}"));
}

TEST(Behaviour, TooLittleHeadroomDrops) {
  const RunResult result =
      simulated(shipped("incast-pfc-only"), {"policy.classes.training.pfc.headroom=10KB"});
  EXPECT_GT(drops(result, DropReason::headroom_full), 0);
}

TEST(Behaviour, APauseOfOneClassDoesNotHoldAnother) {
  const std::string yaml = R"(topology: {kind: star, hosts: 4, buffer: 4MB}
policy: {classes: [{name: bulk, cc: none}, {name: other, cc: none, priority: 7}]}
workloads:
  - {kind: incast, senders: [h1, h2], receiver: h0, size: 8MB}
  - {name: probe, kind: flows, start: 300us, flows: [{src: h1, dst: h0, size: 4KB}]})";
  EXPECT_GT(completion_us(simulated(yaml), 1), 15);
  EXPECT_LT(completion_us(simulated(yaml, {"workloads.probe.class=other"}), 1), 6);
}

TEST(Behaviour, TheControllerActsOnItsIntervalAfterItsDelayAndShortensTheQueue) {
  Overrides longer{"workloads.incast.size=40MB",
                   "policy.classes.training.ecn={kmin: 2MB, kmax: 8MB}"};
  const RunResult fixed = simulated(kSmallIncast, longer);
  longer.emplace_back("policy.controller={kind: adaptive, interval: 50us, delay: 7us}");
  const RunResult tuned = simulated(kSmallIncast, longer);
  EXPECT_TRUE(fixed.decisions.empty());
  ASSERT_FALSE(tuned.decisions.empty());
  for (const Decision& decision : tuned.decisions) EXPECT_EQ(to_ns(decision.at) % 50'000, 7000);
  EXPECT_LT(tuned.fabric.queue_delay_p99, fixed.fabric.queue_delay_p99);
}

TEST(Behaviour, TrafficMovesOffAFailedLink) {
  const RunResult result =
      simulated(text_of(source_path("tests/data/format-1/scenario.yaml")),
                {"faults=[{kind: link-down, link: [leaf1, spine0], at: 300us}]"});
  EXPECT_GT(drops(result, DropReason::link_down), 0);
  EXPECT_EQ(result.flows.completed, result.flows.started);
}

TEST(Behaviour, AHostThatIsCutOffFailsTheRunAndIsNamed) {
  const RunResult result =
      attempt(kOneFlow, {"faults=[{kind: link-down, link: [h0, sw0], at: 9us}]"});
  EXPECT_THAT(result.failure, HasSubstr("from h1 to h0 in workload 'one' failed: no ACK"));
  EXPECT_THAT(result.failure, HasSubstr("no route"));
  EXPECT_FALSE(result.workloads[0].completion);
}

TEST(Behaviour, LostPauseAndResumeFramesNeverWedgeALink) {
  const RunResult result =
      simulated(shipped("incast-pfc-only"),
                {"topology.buffer=2MB",
                 "faults=[{kind: loss, link: [h1, sw0], probability: 0.5, frames: pause}]"});
  EXPECT_GT(drops(result, DropReason::headroom_full), 0);
  EXPECT_EQ(result.flows.payload, 32_MB);
}

TEST(Behaviour, ALongRunKeepsAShortSeriesWithItsPeak) {
  const RunResult result = simulated(kSmallIncast, {"workloads.incast.start=2s"});
  EXPECT_LE(result.queues.length, 1024);
  EXPECT_EQ(std::ranges::max(result.queues.traces.at(0).peaks), result.fabric.queue_peak);
}

RC_GTEST_PROP(Behaviour, AnyLosslessFabricDeliversEverythingAndDropsNothing, ()) {
  const auto any = [](const std::string& key, const std::vector<std::string>& values) {
    return key + '=' + *rc::gen::elementOf(values);
  };
  const std::vector<std::string> rates{"10Gbps", "25Gbps", "100Gbps", "400Gbps", "1600Gbps"};
  const Overrides choices{any("seed", {"1", "2", "3"}),
                          any("topology.leaves", {"2", "3"}),
                          any("topology.spines", {"1", "2"}),
                          any("topology.rate", rates),
                          any("topology.uplink_rate", rates),
                          any("topology.delay", {"0", "100ns", "1us"}),
                          any("topology.mtu", {"1024", "4096", "9000"}),
                          any("transport.ack_every", {"1", "8", "20"}),
                          any("policy.classes.training.cc", {"none", "dcqcn"}),
                          any("policy.classes.training.pfc.alpha", {"0.00390625", "0.125", "8"}),
                          any("policy.controller.kind", {"static", "adaptive"}),
                          any("workloads.ring.size", {"1B", "777KB"}),
                          any("workloads.ring.channels", {"1", "3"})};
  const RunResult result = attempt(R"(
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 3, buffer: 3MB}
workloads:
  - {name: ring, kind: all-reduce, size: 1MB, iterations: 2}
  - {name: incast, kind: incast, receiver: h1, size: 1MB})",
                                   choices);
  RC_ASSERT(result.failure == "");
  RC_ASSERT(result.fabric.drops == 0U);
  RC_ASSERT(result.transport.retransmissions == 0U);
  RC_ASSERT(result.flows.completed == result.flows.started);
}

}  // namespace
}  // namespace weir::test
