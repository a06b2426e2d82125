// Runs that are stopped, that are mostly idle, or that would be too long.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/simulated.h"
#include "weir/core/error.h"
#include "weir/formats/results/result_json.h"

namespace weir::test {
namespace {

nlohmann::json figures_of(const std::string& yaml, const Overrides& overrides = {}) {
  const Scenario scenario = scenario_of(yaml, overrides);
  return nlohmann::json::parse(formats::result_json(scenario, sim::simulate(scenario), "sim"));
}

TEST(Stop, EndsEndlessFlowsWithWhatTheyDelivered) {
  for (const char* transport : {"roce", "infiniband", "uec", "tcp"}) {
    const nlohmann::json result = figures_of(R"(
topology: {kind: star, hosts: 4, rate: 40Gbps}
stop: 2ms
workloads:
  - {name: endless, kind: flows, flows: [{src: h1, dst: h0, size: 500GB}]}
  - {name: short, kind: flows, flows: [{src: h2, dst: h3, size: 100KB}]}
  - {name: never, kind: incast, receiver: h0, size: 1MB, after: endless})",
                                             {fmt::format("transport.kind={}", transport)});
    SCOPED_TRACE(transport);
    EXPECT_EQ(result["valid"], true);
    EXPECT_EQ(result["stopped"], true);
    EXPECT_EQ(result["duration_us"], 2000);
    const nlohmann::json& endless = result["workloads"][0];
    EXPECT_EQ(endless["completion_us"], nullptr);
    EXPECT_EQ(endless["fct_us"]["mean"], nullptr);
    // The link carries 10 MB in that time, headers included.
    const double delivered = endless["delivered_bytes"];
    EXPECT_GT(delivered, 9.5e6);
    EXPECT_LT(delivered, 10e6);
    EXPECT_NEAR(endless["algbw_GBps"], delivered / 2e6, 1e-5);
    EXPECT_NEAR(endless["efficiency"], delivered / 10e6, 1e-5);
    EXPECT_EQ(result["flows"]["fct_us"]["max"], result["workloads"][1]["completion_us"]);
    EXPECT_EQ(result["workloads"][2]["algbw_GBps"], nullptr);
  }
}

TEST(Stop, GivesTheIterationsThatWereDone) {
  const std::string yaml = R"(
topology: {kind: star, hosts: 4}
workloads: [{name: job, kind: training, iterations: 3, steps: [{compute: 1ms}, {collective: all-reduce, size: 1MB}]}])";
  const nlohmann::json whole = figures_of(yaml, {"stop=1s"});
  EXPECT_FALSE(whole.contains("stopped"));
  const nlohmann::json part = figures_of(yaml, {"workloads.job.iterations=900", "stop=3.9ms"});
  EXPECT_EQ(part["workloads"][0]["iterations_done"], 3);
  EXPECT_EQ(part["workloads"][0]["iteration_us"], whole["workloads"][0]["iteration_us"]);
}

TEST(Stop, CountsWhatHasCrossedAFastDomain) {
  const RunResult result = simulated(R"(
topology: {kind: rail-optimised, hosts: 2, rails: 2, fast_domain: {rate: 800Gbps, delay: 0}}
stop: 1ms
workloads: [{kind: flows, flows: [{src: h0.0, dst: h0.1, size: 3GB}]}])");
  EXPECT_NEAR(result.flows.delivered.count(), 100e6, 10);
}

// A round at a time, these hours would take days.
TEST(IdleTime, CostsNothingAndChangesNothing) {
  const std::string yaml = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 3, buffer: 2MB}
policy: {controller: {kind: adaptive, interval: 10us}, watchdog: {detect: 100us}}
workloads:
  - {name: wait, kind: training, iterations: 1, hosts: [h4, h5], steps: [{compute: 50s}]}
  - {name: burst, kind: incast, receiver: h0, size: 2MB, after: wait})";
  const RunResult soon = simulated(yaml);
  const RunResult late = simulated(yaml, {"workloads.wait.iterations=20000"});
  EXPECT_EQ(late.control.rounds, (late.duration - Time(1)).count() / (10_us).count());
  EXPECT_GT(soon.control.threshold_changes, 0);
  EXPECT_EQ(late.control.threshold_changes, soon.control.threshold_changes);
  EXPECT_EQ(completion_us(late, 1), completion_us(soon, 1));
}

TEST(IdleTime, EndsWithAFault) {
  const RunResult result = simulated(R"(
topology: {kind: star, hosts: 3}
policy: {watchdog: {detect: 200us}}
workloads: [{kind: incast, receiver: h0, size: 1MB, start: 900.001s}]
faults: [{kind: pause-storm, host: h0, at: 900s, duration: 3ms}])");
  ASSERT_EQ(result.storms.size(), 1);
  EXPECT_LT(result.storms[0].detected, 900_s + 2_ms);
  ASSERT_FALSE(result.incidents.empty());
  EXPECT_EQ(result.incidents[0].cause, Cause::storm);
}

TEST(IdleTime, DoesNotHideAStormThatBeginsOnARound) {
  const RunResult result = simulated(R"(
topology: {kind: star, hosts: 3}
workloads: [{kind: incast, receiver: h0, size: 1MB, start: 20ms}]
faults: [{kind: pause-storm, host: h1, at: 3ms, duration: 4ms}])");
  ASSERT_FALSE(result.incidents.empty());
  EXPECT_GT(result.incidents[0].duration, 3_ms);
  EXPECT_GT(result.control.alerts_raised, 0);
}

TEST(LongestRun, CountsAClassCap) {
  EXPECT_THROW(scenario_of(kIdleStar, {"policy.classes.training.max_rate=2Mbps",
                                       "workloads=[{kind: incast, receiver: h0, size: 900GB}]"}),
               InputError);
}

TEST(LongestRun, AJobThatCannotEndWithinItIsRefused) {
  for (const std::string workloads :
       {"{kind: training, iterations: 90000, steps: [{compute: 45s}]}",
        "{kind: training, iterations: 900, stragglers: {h1: 99}, steps: [{compute: 45s}]}",
        "{kind: flows, iterations: 999, flows: [{src: h0, dst: h1, size: 1B, start: 3000s}]}",
        "{kind: incast, receiver: h0, size: 900GB, iterations: 80000}",
        R"({name: a, kind: training, iterations: 40000, steps: [{compute: 50s}]},
           {after: a, kind: training, iterations: 40000, steps: [{compute: 50s}]})"}) {
    const std::string list = "workloads=[" + workloads + "]";
    EXPECT_THAT([&] { scenario_of(kIdleStar, {list}); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("the limit is 30")))
        << workloads;
    EXPECT_EQ(simulated(kIdleStar, {list, "stop=50us"}).duration, 50_us);
  }
}

}  // namespace
}  // namespace weir::test
