// Fast runs against packets. Most begin as fluid with no trial, or they would be packets too.
#include <rapidcheck/gtest.h>

#include "sim/simulated.h"
#include "support/any_scenario.h"
#include "weir/core/scenario/long_rings.h"
#include "weir/sim/native_run.h"

namespace weir::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

constexpr const char* kOrderedRing =
    R"(topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: {classes: [{name: t}]}
workloads: [{name: job, kind: all-reduce, algorithm: ring, size: 16MB}])";

constexpr const char* kCollidingRing =
    R"(topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: {classes: [{name: t}]}
workloads: [{name: job, kind: all-reduce, algorithm: ring, size: 32MB, placement: spread}])";

constexpr const char* kFanIn =
    R"(topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: {classes: [{name: t, cc: none}]}
workloads: [{name: job, kind: incast, receiver: h0, size: 16MB}])";

RunResult fluid_after(Time packets_until, const std::string& yaml, Overrides overrides = {},
                      Threads threads = {}) {
  overrides.emplace_back("fast=true");
  RunResult result =
      sim::run_natively(scenario_of(yaml, overrides), threads, {}, {packets_until}).result;
  EXPECT_EQ(result.failure, "");
  return result;
}

RunResult as_fluid(const std::string& yaml, const Overrides& overrides = {}) {
  return fluid_after(Time(), yaml, overrides);
}

RunResult fast(const std::string& yaml, Overrides overrides = {}) {
  overrides.emplace_back("fast=true");
  return simulated(yaml, overrides);
}

double ratio_of(uint64_t a, uint64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

// Returns the two, for what else a test has to ask of them.
std::pair<RunResult, RunResult> expect_fluid_within(double share, const std::string& yaml,
                                                    const Overrides& overrides = {}) {
  std::pair both(as_fluid(yaml, overrides), simulated(yaml, overrides));
  for (size_t i = 0; i < both.first.workloads.size(); ++i) {
    EXPECT_NEAR(completion_us(both.first, i) / completion_us(both.second, i), 1, share)
        << ::testing::PrintToString(overrides);
  }
  EXPECT_EQ(both.first.flows.payload, both.second.flows.payload);
  return both;
}

TEST(Fluid, TakesAsLongAsPacketsWhereNothingQueues) {
  const std::string rails =
      "topology={kind: rail-optimised, hosts: 2, rails: 4, hosts_per_leaf: 2, spines: 2}";
  for (const Overrides& overrides : std::vector<Overrides>{
           {},
           {"workloads.job.size=1KB"},
           {"workloads.job.size=1MB", "workloads.job.algorithm=tree"},
           {"topology.mtu=1024", "transport.ack_every=1", "workloads.job.size=4MB"},
           {"policy.classes.t.max_flow_rate=10G"},
           {"policy.classes.t.max_rate=30G"},
           {"transport.kind=infiniband"},
           {rails, "workloads.job={name: job, kind: all-to-all, size: 16MB}"}}) {
    const auto [fluid, packets] = expect_fluid_within(0.03, kOrderedRing, overrides);
    EXPECT_EQ(fluid.share_skipped, 1.0);
    EXPECT_FALSE(packets.share_skipped);
  }
}

TEST(Fluid, ShowsInThePortsCounters) {
  const auto [fluid, packets] = expect_fluid_within(0.01, kFanIn);
  EXPECT_NEAR(ratio_of(fluid.data_packet_hops, packets.data_packet_hops), 1, 0.01);
  EXPECT_NEAR(fluid.mean_utilisation / packets.mean_utilisation, 1, 0.02);
  EXPECT_NEAR(fluid.fabric.queue_peak.over(packets.fabric.queue_peak), 1, 0.05);
  EXPECT_NEAR(fluid.fabric.queue_delay_p99.over(packets.fabric.queue_delay_p99), 1, 0.1);
  EXPECT_NEAR(fluid.fabric.pause_share, packets.fabric.pause_share, 0.03);
  EXPECT_GT(fluid.fabric.pause_share, 0.3);
}

TEST(Fluid, APauseHoldsUpAFlowThatHasNoPartInIt) {
  const std::string yaml =
      R"(topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 4, uplink_rate: 400G}
policy: {classes: [{name: t, cc: none, pfc: {threshold: 200KB}}]}
workloads:
  - {name: victim, kind: flows, flows: [{src: h7, dst: h3, size: 8MB}]}
  - {name: job, kind: incast, senders: [h1, h2, h4, h5], receiver: h0, size: 16MB})";
  const auto [fluid, packets] = expect_fluid_within(0.08, yaml);
  EXPECT_GT(fluid.workloads[0].flows[0].slowdown, 2);
}

TEST(Fluid, ClassesShareALinkAsTheirPolicySays) {
  const std::string yaml = R"(topology: {kind: star, hosts: 3}
policy: {classes: [{name: a, cc: none, share: 75%}, {name: b, cc: none, priority: 4}]}
workloads:
  - {name: a, kind: flows, class: a, flows: [{src: h1, dst: h0, size: 8MB}]}
  - {name: b, kind: flows, class: b, flows: [{src: h2, dst: h0, size: 8MB}]})";
  expect_fluid_within(0.02, yaml);
  expect_fluid_within(0.02, yaml, {"workloads.b.flows.0.src=h1", "workloads.b.flows.0.dst=h2"});
  expect_fluid_within(0.02, yaml, {"policy.classes.b.scheduling=strict"});
}

// Chance moves one run by several percent, so these are means over seeds.
TEST(Fluid, AnswersToCongestionControlAsPacketsDo) {
  std::vector<double> times;
  for (const char* policy :
       {"policy.classes.t.cc=none", "policy.classes.t.cc=dcqcn",
        "policy.classes.t.ecn={kmin: 20KB, kmax: 100KB, pmax: 0.5}", "policy.classes.t.dcqcn=paper",
        "policy.controller.placement=on", "load_balancing=spray"}) {
    double fluid = 0;
    double packets = 0;
    for (const char* seed : {"seed=1", "seed=2", "seed=3", "seed=4"}) {
      fluid += completion_us(as_fluid(kCollidingRing, {policy, seed}));
      packets += completion_us(simulated(kCollidingRing, {policy, seed}));
    }
    EXPECT_NEAR(fluid / packets, 1, 0.08) << policy;
    times.push_back(fluid);
  }
  EXPECT_GT(std::ranges::max(times) / std::ranges::min(times), 1.3);
}

TEST(Fluid, TakesOverFromPacketsInTheMiddleOfAMessage) {
  const RunResult packets = simulated(kFanIn);
  const RunResult mixed = fluid_after(3_ms, kFanIn);
  EXPECT_NEAR(completion_us(mixed) / completion_us(packets), 1, 0.05);
  EXPECT_EQ(mixed.flows.payload, packets.flows.payload);
  EXPECT_GT(mixed.share_skipped, 0.4);
  EXPECT_LT(mixed.share_skipped, 0.7);
}

TEST(Fluid, GivesWayToPacketsAroundAFault) {
  const auto [fluid, packets] =
      expect_fluid_within(0.02, kOneFlow,
                          {"workloads.one.flows.0.size=400MB",
                           "faults=[{kind: link-down, link: [h0, sw0], at: 5ms, duration: 1ms}]"});
  EXPECT_EQ(fluid.transport.timeouts, packets.transport.timeouts);
  EXPECT_GT(fluid.fabric.drops, 0);
  EXPECT_GT(fluid.share_skipped, 0.5);
  EXPECT_THAT(fluid.warnings, Contains(HasSubstr("as packets, since there are faults")));
}

TEST(Fluid, GoesBackToABondedLinkThatIsMended) {
  const std::string yaml =
      R"(topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, nics_per_host: 2}
transport: {timeout: 1ms}
policy: {classes: [{name: t, cc: none}]}
workloads: [{name: job, kind: all-reduce, algorithm: ring, size: 16MB, iterations: 60}]
faults: [{kind: link-down, link: [h0, leaf0], at: 3ms, duration: 20ms}])";
  const auto [fluid, packets] = expect_fluid_within(0.02, yaml);
  EXPECT_NEAR(fluid.max_utilisation, packets.max_utilisation, 0.02);
}

TEST(Fluid, ThatIsStoppedHasDeliveredWhatPacketsHad) {
  for (const char* stop : {"stop=300us", "stop=3ms"}) {
    EXPECT_NEAR(
        as_fluid(kFanIn, {stop}).flows.delivered.over(simulated(kFanIn, {stop}).flows.delivered), 1,
        0.03)
        << stop;
  }
}

TEST(Fluid, ThatOnlyTricklesHasNotStalled) {
  expect_fluid_within(0.01, kOneFlow, {"policy={classes: [{name: t, max_flow_rate: 10Mbps}]}"});
}

TEST(Fluid, GoesOnceRoundALongRingThatOverloadsNoLink) {
  const std::string yaml = R"(topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 13}
workloads: [{name: job, kind: all-reduce, algorithm: ring, protocol: simple, size: 2GB}])";
  // A fault, however late, keeps the laps.
  const RunResult in_laps =
      as_fluid(yaml, {"faults=[{kind: link-down, link: [h0, leaf0], at: 99s}]"});
  const RunResult merged = as_fluid(yaml);
  EXPECT_NEAR(merged.duration.over(in_laps.duration), 1, 0.005);
  EXPECT_EQ(merged.flows.payload, in_laps.flows.payload);
  const auto slices = [&](const Overrides& overrides) {
    const Scenario scenario = scenario_of(yaml, overrides);
    TrafficPlan plan(scenario);
    merge_long_rings(scenario, plan);
    return std::ranges::max(plan.workloads[0].graph.steps(), {}, &Step::count).count;
  };
  EXPECT_EQ(slices({}), 100);
  EXPECT_GE(slices({"workloads.job.placement=spread"}), 1600);
  EXPECT_GE(slices({"workloads.job.window=256KiB"}), 1600);
}

TEST(Fluid, IsTheSameOnAnyNumberOfThreads) {
  const RunResult one = fluid_after(1_ms, kCollidingRing, {}, Threads::exactly(1));
  const RunResult three = fluid_after(1_ms, kCollidingRing, {}, Threads::exactly(3));
  EXPECT_EQ(one.duration, three.duration);
  EXPECT_EQ(one.cnps, three.cnps);
  EXPECT_GT(one.cnps, 0);
}

RC_GTEST_PROP(Fluid, DeliversEveryByteWheneverItTakesOver, ()) {
  Overrides overrides = any_eventful_roce();
  const RunResult packets = attempt(kSmallIncast, overrides);
  RC_PRE(packets.valid() && !packets.was_stopped && packets.fabric.drops == 0);
  overrides.insert(overrides.end(), {"fast=true", "stop=null"});
  const Time change = packets.duration * *rc::gen::inRange(0, 4) / 4;
  const RunResult result =
      sim::run_natively(scenario_of(kSmallIncast, overrides), {}, {}, {change}).result;
  RC_PRE(result.fabric.drops == 0);
  RC_ASSERT(result.failure == "");
  RC_ASSERT(result.flows.payload.count() == packets.flows.payload.count());
}

TEST(Fast, AShortRunThatChanceDecidesIsThatOfPackets) {
  const RunResult result = fast(kCollidingRing);
  EXPECT_EQ(result.duration, simulated(kCollidingRing).duration);
  EXPECT_EQ(result.share_skipped, 0.0);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("chance decides")));
}

TEST(Fast, ALongOneBeginsAsPackets) {
  const RunResult result = fast(kCollidingRing, {"workloads.job.iterations=12"});
  EXPECT_GT(result.share_skipped, 0.4);
  EXPECT_LT(result.share_skipped, 0.9);
  EXPECT_EQ(result.workloads[0].flows.front().record.end,
            simulated(kCollidingRing).workloads[0].flows.front().record.end);
}

TEST(Fast, KeepsToPacketsForWhatFluidDoesNotModel) {
  for (const auto& [setting, reason] : std::vector<std::pair<std::string, std::string>>{
           {"policy.classes.t.lossless=false", "a lossy queue filled"},
           {"policy.classes.t.cc=hpcc", "hpcc acts on each ACK"},
           {"policy.classes.t.pfc={headroom: 10KB}", "the headroom may not hold"},
           {"transport.kind=infiniband", "short of credits"},
           {"transport.kind=uec", "the transport is uec"}}) {
    const Overrides overrides{setting, "workloads.job.size=6MB"};
    const RunResult result = fast(kFanIn, overrides);
    EXPECT_EQ(result.duration, simulated(kFanIn, overrides).duration) << setting;
    EXPECT_THAT(result.warnings, Contains(HasSubstr(reason)));
  }
}

TEST(Fast, RepeatsIterationsThatLeaveNothingBehind) {
  const Overrides many{"workloads.job.iterations=10"};
  const RunResult packets = simulated(kOrderedRing, many);
  const RunResult result = fast(kOrderedRing, many);
  EXPECT_NEAR(result.duration.over(packets.duration), 1, 0.01);
  EXPECT_EQ(result.flows.completed, packets.flows.completed);
  EXPECT_NEAR(ratio_of(result.data_packet_hops, packets.data_packet_hops), 1, 0.01);
  EXPECT_NEAR(result.max_utilisation, packets.max_utilisation, 0.01);
  // As packets this would take an hour.
  EXPECT_EQ(fast(kOrderedRing, {"workloads.job.iterations=10000"}).workloads[0].iterations_done,
            10'000);
}

TEST(Fast, RepeatsNoIterationPastAStopAFaultOrAnotherJob) {
  const std::string job = "{name: job, kind: all-reduce, size: 2MB, iterations: 100}";
  for (const Overrides& overrides : std::vector<Overrides>{
           {"workloads=[" + job + "]", "stop=30ms"},
           {"workloads=[" + job + "]",
            "faults=[{kind: slow-receiver, host: h2, drain: 0.25, at: 20ms, duration: 20ms}]"},
           {"workloads=[" + job +
            ", {kind: flows, start: 20ms, flows: [{src: h1, dst: h2, size: 200MB}]}]"}}) {
    const WorkloadResult packets = simulated(kOrderedRing, overrides).workloads[0];
    const WorkloadResult result = fast(kOrderedRing, overrides).workloads[0];
    EXPECT_NEAR(result.iterations_done, packets.iterations_done, 1);
    EXPECT_NEAR(result.iterating.over(packets.iterating), 1, 0.03) << overrides.back();
  }
}

TEST(Uncongested, IsWhatTheJobTakesWhenItsHashesDoNotCollide) {
  const std::string job =
      "workloads.job={name: job, kind: training, placement: spread, steps: [{compute: 1ms}, "
      "{collective: all-reduce, algorithm: ring, size: 16MB}]}";
  const WorkloadResult colliding = simulated(kCollidingRing, {job}).workloads[0];
  const WorkloadResult roomy =
      simulated(kCollidingRing, {job, "topology.uplink_rate=800G"}).workloads[0];
  EXPECT_NEAR(colliding.uncongested_iteration.value().over(roomy.iterating), 1, 0.01);
  EXPECT_GT(colliding.iterating.over(roomy.iterating), 1.2);
}

}  // namespace
}  // namespace weir::test
