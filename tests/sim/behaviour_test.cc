#include <set>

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
  EXPECT_TRUE(fixed.control.thresholds.empty());
  ASSERT_FALSE(tuned.control.thresholds.empty());
  for (const ThresholdChange& change : tuned.control.thresholds)
    EXPECT_EQ(to_ns(change.at) % 50'000, 7000);
  EXPECT_LT(tuned.fabric.queue_delay_p99, fixed.fabric.queue_delay_p99);
}

TEST(Behaviour, EtsSharesALinkAndStrictPriorityTakesIt) {
  const std::string yaml = R"(topology: {kind: star, hosts: 3}
policy: {classes: [{name: a, cc: none}, {name: b, cc: none, priority: 4}]}
workloads:
  - {name: a, kind: flows, flows: [{src: h1, dst: h0, size: 20MB}]}
  - {name: b, kind: flows, class: b, flows: [{src: h2, dst: h0, size: 20MB}]})";
  for (const std::string source : {"h2", "h1"}) {  // at a switch, and in a NIC
    const auto share_of_a = [&](const std::string& setting) {
      return simulated(yaml, {"workloads.b.flows.0.src=" + source, "policy.classes.a." + setting})
                 .workloads[0]
                 .efficiency.value() /
             (4096 / 4178.0);
    };
    EXPECT_NEAR(share_of_a("scheduling=ets"), 0.5, 0.01);
    EXPECT_NEAR(share_of_a("share=80%"), 0.8, 0.01);
    EXPECT_NEAR(share_of_a("scheduling=strict"), 1, 0.01);
  }
}

TEST(Behaviour, ALinkPauseHoldsALossyClassThatPfcWouldLetPass) {
  const std::string yaml = R"(topology: {kind: star, hosts: 3}
policy: {classes: [{name: bulk}, {name: lossy, lossless: false, priority: 1}]}
workloads: [{kind: flows, class: lossy, start: 10us, flows: [{src: h1, dst: h0, size: 4KB}]}]
faults: [{kind: pause-storm, host: h0, duration: 1ms}])";
  EXPECT_LT(completion_us(simulated(yaml)), 6);
  EXPECT_NEAR(completion_us(simulated(yaml, {"policy.flow_control=802.3x"})), 993, 2);
}

TEST(Behaviour, AStaticThresholdHoldsEachIngressWhateverIsFree) {
  const RunResult result =
      simulated(shipped("incast-pfc-only"), {"policy.classes.training.pfc.threshold=200KB"});
  EXPECT_GT(result.fabric.queue_peak, 200_KB * 8);
  EXPECT_LT(result.fabric.queue_peak,
            (200_KB + 4096_B + required_headroom(100_Gbps, 2_us, 4174_B)) * 8);
  EXPECT_EQ(result.fabric.drops, 0);
}

TEST(Behaviour, MixedRatesEachGetTheirOwnThresholdsAndHeadroom) {
  const std::string yaml = R"(topology:
  kind: custom
  hosts: 5
  switches: [a, b]
  buffer: 8MB
  links:
    - {link: [h0, a], rate: 25Gbps}
    - {link: [h1, a], rate: 100Gbps}
    - {link: [h2, b], rate: 400Gbps}
    - {link: [h3, b], rate: 800Gbps}
    - {link: [h4, b], rate: 1600Gbps}
    - {link: [a, b], rate: 1600Gbps}
workloads: [{kind: incast, receiver: h0, size: 8MB}])";
  const RunResult result = simulated(yaml);
  EXPECT_GT(result.fabric.pause_frames * result.fabric.ecn_marks, 0);
  EXPECT_EQ(result.fabric.drops, 0);
  EXPECT_GT(simulated(yaml, {"policy.classes.training.pfc.headroom=40KB"}).fabric.drops, 0);
  const std::string loose =
      "policy.classes.training.by_rate=[{rate: 25Gbps, ecn: {kmin: 8MB, kmax: 8MB}}]";
  EXPECT_EQ(simulated(yaml, {loose}).fabric.ecn_marks, 0);
}

TEST(Behaviour, DeepPfcBackPressureIsNotTakenForLoss) {
  const RunResult result = simulated(R"(
topology: {kind: leaf-spine, leaves: 16, spines: 1, hosts_per_leaf: 16, buffer: 2MB}
policy: {classes: [{name: training, cc: none}]}
workloads: [{kind: incast, receiver: h0, size: 1MB}])");
  EXPECT_EQ(result.transport.timeouts, 0);
}

TEST(Behaviour, ThresholdsThatNeverMatteredAreCalledOut) {
  EXPECT_THAT(simulated(kOneFlow, {"policy.classes.training.ecn.kmin=100KB"}).warnings,
              ::testing::ElementsAre(HasSubstr("its ECN thresholds made no difference")));
  EXPECT_TRUE(simulated(kSmallIncast, {"policy.classes.training.ecn.kmin=100KB"}).warnings.empty());
}

TEST(Behaviour, OversubscriptionThatNeverMatteredIsCalledOut) {
  constexpr const char* kJobOnRails = R"(
topology: {kind: rail-optimised, hosts: 4, rails: 2, oversubscription: 4}
workloads: [{name: job, kind: all-reduce, size: 1MB}])";
  EXPECT_THAT(simulated(kJobOnRails).warnings,
              ::testing::ElementsAre(HasSubstr("oversubscription made no difference")));
  for (const char* change :
       {"topology.hosts_per_leaf=2", "topology.oversubscription=1", "workloads.job.hosts=[h0]"})
    EXPECT_THAT(simulated(kJobOnRails, {change}).warnings, ::testing::IsEmpty()) << change;
}

TEST(Behaviour, ALongRunKeepsAShortSeriesWithItsPeak) {
  const RunResult result = simulated(kSmallIncast, {"workloads.incast.start=2s"});
  EXPECT_LE(result.queues.length, 1024);
  EXPECT_EQ(std::ranges::max(result.queues.traces.at(0).peaks), result.fabric.queue_peak);
}

}  // namespace
}  // namespace weir::test
