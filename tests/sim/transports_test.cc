// InfiniBand and Ultra Ethernet, each against a figure from outside its model.
#include "sim/rivals.h"

namespace weir::test {
namespace {

constexpr const char* kWideIncast = R"(
topology: {kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 8}
workloads: [{name: incast, kind: incast, receiver: h0, senders: h8-h31, size: 2MB}])";

TEST(Infiniband, NeverDropsWithTheSmallestBuffers) {
  for (const std::string buffer : {"4300B", "20KB", "auto"}) {
    const RunResult result =
        simulated(kWideIncast, {"transport.kind=infiniband", "transport.lane_buffer=" + buffer});
    EXPECT_EQ(result.fabric.drops, 0) << buffer;
    EXPECT_EQ(result.transport.retransmissions, 0) << buffer;
    EXPECT_EQ(result.transport.received, 48_MB) << buffer;
    EXPECT_GT(result.fabric.pause_share, 0.5) << buffer;
  }
}

// A sender can have one buffer of packets under way for each trip of a packet and its credit.
TEST(Infiniband, ThroughputFollowsTheCreditDelayBound) {
  constexpr double kFrameUs = 8 * (4096 + 28) / 100e3;
  for (const auto& [packets, delay_us] : {std::pair(8, 5), {16, 5}, {16, 50}, {128, 50}, {64, 5}}) {
    const RunResult result =
        simulated(kOneFlow, {"transport.kind=infiniband", "workloads.one.flows.0.size=40MB",
                             fmt::format("transport.lane_buffer={}B", packets * 65 * 64),
                             fmt::format("topology.delay={}us", delay_us)});
    const double bound = 8 * 4096 / 100e3 / std::max(kFrameUs, (2 * delay_us + kFrameUs) / packets);
    fmt::print("{} packets, {} us: {:.4f} of the line rate, bound {:.4f}\n", packets, delay_us,
               efficiency(result), bound);
    EXPECT_NEAR(efficiency(result) / bound, 1, 0.03);
  }
}

TEST(Infiniband, AVirtualLaneOfItsOwnSavesAVictim) {
  const std::string yaml = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 8, uplink_rate: 400Gbps}
transport: {kind: infiniband}
policy: {classes: [{name: bulk}, {name: other, priority: 2, match: {udp_port: 1}}]}
workloads:
  - {name: victim, kind: flows, start: 100us, flows: [{src: h15, dst: h1, size: 4MB}]}
  - {kind: incast, receiver: h0, senders: h8-h13, size: 8MB})";
  EXPECT_LT(efficiency(simulated(yaml)), 0.25);
  EXPECT_GT(efficiency(simulated(yaml, {"workloads.victim.class=other"})), 0.9);
}

TEST(Infiniband, CreditsSurviveALossyLink) {
  const RunResult result =
      simulated(kSmallIncast, {"transport={kind: infiniband, lane_buffer: 20KB}",
                               "faults=[{kind: loss, link: [h1, sw0], probability: 0.1}]"});
  EXPECT_EQ(result.transport.received, 4_MB);
}

struct HtsimCase {
  const char* name;
  std::string workloads;
  int spines;
  double mean_us;
  double longest_us;
};

// The figures are those of ultraethernet/uet-htsim at commit 40ccb05, with its default NSCC and
// spraying. The frames, queue and marking thresholds below are the ones that it chose.
TEST(UltraEthernet, IsWithinTenPercentOfHtsim) {
  const auto incast = [](const char* senders, const char* size) {
    return fmt::format("workloads=[{{kind: incast, receiver: h0, senders: {}, size: {}}}]", senders,
                       size);
  };
  for (const HtsimCase& each : std::vector<HtsimCase>{
           {"one flow", incast("h8", "2MB"), 8, 171.5, 171.5},
           {"incast of 8", incast("h8-h15", "4MB"), 8, 2454.0, 2634.3},
           {"incast of 32", incast("h8-h39", "2MB"), 8, 4931.2, 5233.9},
           {"permutation of 2 MB", permutation(64, 8, "2MB"), 8, 183.2, 189.2},
           {"permutation of 8 MB", permutation(64, 8, "8MB"), 8, 704.3, 724.3},
           {"permutation at 2:1", permutation(64, 8, "8MB"), 4, 1303.1, 1421.0}}) {
    const RunResult result = simulated(
        kEightLeaves, {each.workloads, fmt::format("topology.spines={}", each.spines),
                       "topology.framing={gap: 0}",
                       "transport={kind: uec, queue: 120640B, ecn: {kmin: 24960B, kmax: 99840B}}"});
    const double mean = to_us(result.flows.fct.mean) / each.mean_us - 1;
    const double longest = to_us(result.flows.fct.max) / each.longest_us - 1;
    fmt::print("{}: mean {:+.1f}%, longest {:+.1f}%, {} trims\n", each.name, 100 * mean,
               100 * longest, result.trims);
    EXPECT_NEAR(mean, 0, 0.1) << each.name;
    EXPECT_NEAR(longest, 0, 0.1) << each.name;
  }
}

TEST(UltraEthernet, SendsAgainOnlyWhatWasTrimmedOrLost) {
  const RunResult trimmed = simulated(kWideIncast, {"transport.kind=uec"});
  EXPECT_GT(trimmed.trims, 100);
  EXPECT_EQ(trimmed.fabric.drops, 0);
  EXPECT_EQ(trimmed.transport.retransmissions, trimmed.trims);
  EXPECT_EQ(trimmed.transport.timeouts, 0);

  const RunResult lossy = simulated(
      kOneFlow, {"transport.kind=uec", "workloads.one.flows.0.size=20MB",
                 "faults=[{kind: loss, link: [h0, sw0], probability: 0.01, frames: data}]"});
  EXPECT_GT(lossy.fabric.drops, 20);
  EXPECT_LE(lossy.transport.retransmissions, lossy.fabric.drops * 11 / 10);
}

TEST(UltraEthernet, WithoutTrimmingDropsAndRecovers) {
  const RunResult result =
      simulated(kWideIncast, {"transport={kind: uec, trimming: off, queue: 200KB}"});
  EXPECT_EQ(result.trims, 0);
  EXPECT_GT(result.fabric.drops, 0);
  EXPECT_EQ(result.transport.received, 48_MB);
}

TEST(UltraEthernet, TrimmedHeadersNeverTakeTheWholeLink) {
  const RunResult result = simulated(R"(
topology: {kind: star, hosts: 301, delay: 100ns}
transport: {kind: uec}
stop: 2ms
workloads: [{kind: incast, receiver: h0, size: 20KB}])");
  EXPECT_FALSE(result.was_stopped);
  EXPECT_GT(efficiency(result), 0.6);
}

TEST(Infiniband, ALinkThatIsDownIsNotTakenForAPauseStorm) {
  const RunResult result = attempt(
      kOneFlow, {"transport.kind=infiniband", "workloads.one.flows.0.size=40MB",
                 "faults=[{kind: link-down, link: [h0, sw0], at: 20us, reroute_after: 2ms}]"});
  EXPECT_THAT(result.failure, testing::HasSubstr("h1 to h0"));
  EXPECT_THAT(result.failure, testing::Not(testing::HasSubstr("storm")));
  EXPECT_EQ(result.incidents.at(0).cause, Cause::link_failure);
}

TEST(Transports, EachFailsTheRunWhenItsPeerIsCutOff) {
  for (const std::string kind : {"infiniband", "uec", "tcp"}) {
    const RunResult result = attempt(
        kOneFlow,
        {"transport.kind=" + kind, "faults=[{kind: link-down, link: [h0, sw0], at: 20us}]"});
    EXPECT_THAT(result.failure, testing::HasSubstr("h1 to h0")) << kind;
  }
}

}  // namespace
}  // namespace weir::test
