// Collectives as NCCL runs them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/simulated.h"
#include "weir/core/scenario/traffic_plan.h"
#include "weir/core/workload/coordination.h"
#include "weir/experiments/calibration/estimate.h"
#include "weir/formats/keys/calibration.h"

namespace weir::test {
namespace {

std::string servers(int hosts, int gpus, const std::string& workload, const char* rate = "400G") {
  const std::string fabric =
      gpus == 1 ? "star" : fmt::format("rail-optimised, rails: {}, spines: 2", gpus);
  return fmt::format("topology: {{kind: {}, hosts: {}, rate: {}}}\nworkloads: [{{ranks: {}, {}}}]",
                     fabric, std::max(hosts, 2), rate, hosts * gpus, workload);
}

std::string choice_in(const std::string& yaml, const Overrides& overrides = {}) {
  const PatternTraits traits = scenario_of(yaml, overrides).workloads.at(0).pattern->traits();
  return fmt::format("{} {} {}", traits.algorithm, traits.protocol, traits.channels);
}

uint64_t packets_on_spines(const std::string& yaml, const Overrides& overrides) {
  const Scenario scenario = scenario_of(yaml, overrides);
  uint64_t packets = 0;
  for (const PortResult& port : simulated(yaml, overrides).ports) {
    if (scenario.topology.owner_name(port.port).starts_with("spine"))
      packets += port.congestion.departures;
  }
  return packets;
}

// Round figures, so that no closed form below depends on a preset.
const std::string kRoundCosts =
    "calibration={launch: 10us, enqueue: 0, post: 1us, proxy: 3us, flush: 5us, ll_step: 1us, "
    "simple_step: 4us, simple_rate: 80G, ll_rate: 8G}";

// The counts are those that NCCL prints on such clusters.
TEST(NcclChoices, ChannelsFollowTheNicsAndTheGpus) {
  const std::string ring = "kind: all-gather, size: 1GiB";
  EXPECT_EQ(choice_in(servers(2, 4, ring, "200G")), "ring Simple 8");
  EXPECT_EQ(choice_in(servers(4, 8, ring)), "ring Simple 16");
  EXPECT_EQ(choice_in(servers(1, 8, ring)), "ring Simple 24");
  EXPECT_EQ(choice_in(servers(2, 8, ring, "200G"), {"calibration=a100"}), "ring Simple 16");
  EXPECT_EQ(choice_in(servers(2, 4, "kind: send-receive, size: 1GiB", "200G")), "direct Simple 2");
  EXPECT_EQ(choice_in(servers(1, 8, "kind: send-receive, size: 1GiB")), "direct Simple 32");
}

TEST(NcclChoices, SmallSumsTakeATreeAndLlAndLargeOnesARingOrNvls) {
  const auto sum = [](int hosts, const char* size) {
    return servers(hosts, 8, fmt::format("kind: all-reduce, size: {}", size));
  };
  EXPECT_EQ(choice_in(sum(4, "1KiB")), "tree LL 1");
  EXPECT_EQ(choice_in(sum(4, "16KiB")), "tree LL 4");
  EXPECT_EQ(choice_in(sum(4, "1MiB")), "tree LL128 16");
  EXPECT_EQ(choice_in(sum(4, "256MiB")), "nvls Simple 16");
  EXPECT_EQ(choice_in(sum(4, "8GiB")), "ring Simple 16");
  EXPECT_EQ(choice_in(sum(2, "8GiB")), "nvls Simple 16");
  EXPECT_EQ(choice_in(sum(2, "8GiB"), {"calibration.nvls=off"}), "ring Simple 16");
  EXPECT_THAT(choice_in(sum(4, "1MiB"), {"calibration.ll128=off"}),
              ::testing::Not(::testing::HasSubstr("LL128")));
}

TEST(NcclChoices, AnOperatorsSettingsNarrowThem) {
  const auto sum = [](const char* keys) {
    return choice_in(servers(4, 8, fmt::format("kind: all-reduce, {}", keys)));
  };
  EXPECT_EQ(sum("size: 1KiB, algorithm: ring"), "ring LL 1");
  EXPECT_EQ(sum("size: 256MiB, channels: 2"), "nvls Simple 16");
  EXPECT_EQ(sum("size: 1KiB, algorithm: nvls"), "nvls Simple 1");
  EXPECT_EQ(sum("size: 8GiB, algorithm: tree, protocol: [ll, ll128], channels: 5"), "tree LL128 5");
  EXPECT_THAT(sum("size: 256MiB, algorithm: [ring, tree]"),
              ::testing::Not(::testing::HasSubstr("nvls")));
}

TEST(NcclChoices, TheOrderOfRanksWithinTheListDoesNotMatter) {
  const auto time_of = [](const char* kind, const char* hosts) {
    return completion_us(
        simulated(fmt::format("topology: {{kind: rail-optimised, hosts: 2, rails: 3}}\n"
                              "workloads: [{{kind: {}, size: 3MB, hosts: [{}]}}]",
                              kind, hosts)));
  };
  for (const char* kind : {"all-reduce", "all-gather", "all-to-all"})
    EXPECT_EQ(time_of(kind, "h0.0, h1.0, h0.1, h1.1, h0.2, h1.2"), time_of(kind, "h0, h1")) << kind;
}

TEST(NcclCosts, AScattersRootPaysForEachPeer) {
  const RunResult result = simulated(servers(129, 1, "kind: scatter, size: 129KB"), {kRoundCosts});
  EXPECT_GT(completion_us(result), 128);
}

TEST(NcclOnTheWire, FlagsAreSentBesideTheData) {
  for (const auto& [protocol, sent] : {std::pair("simple", 1'200'000),
                                       std::pair("ll128", 1'280'000), std::pair("ll", 2'400'000)}) {
    const RunResult result = simulated(
        servers(2, 1, fmt::format("kind: broadcast, size: 1200KB, protocol: {}", protocol)));
    EXPECT_NEAR(result.flows.payload.over(1_B), sent, 40) << protocol;
    EXPECT_GE(result.data_packet_hops, 2U * sent / 4096) << protocol;
  }
}

TEST(NcclOnTheWire, SlicesTakeTheQueuePairsInTurn) {
  const RunResult result = simulated(servers(
      2, 1, "kind: broadcast, size: 2560KiB, channels: 1, queue_pairs: 2, protocol: simple"));
  std::vector<Bytes> sizes;
  for (const FlowResult& flow : result.workloads.at(0).flows) sizes.push_back(flow.record.size);
  EXPECT_THAT(sizes, ::testing::ElementsAre(512_KiB * 3, 512_KiB * 2));
}

TEST(NcclOnTheWire, OnlyWithoutPxnDoesAMessageCrossTheSpines) {
  const std::string fabric = "topology: {kind: rail-optimised, hosts: 4, rails: 4, rate: 400G}";
  const std::string off = "workloads.0.pxn=off";
  for (const char* keys :
       {"kind: flows, flows: [{src: h0.0, dst: h1.1, size: 1MB}]", "kind: all-to-all, size: 1MB"}) {
    const std::string workload = fmt::format("workloads=[{{{}}}]", keys);
    EXPECT_EQ(packets_on_spines(fabric, {workload}), 0U) << keys;
    EXPECT_GT(packets_on_spines(fabric, {workload, off}), 240U) << keys;
  }
  // NCCL lays its rings and trees along the rails either way.
  for (const char* algorithm : {"ring", "tree", "nvls"}) {
    const std::string workload =
        fmt::format("workloads=[{{kind: all-reduce, size: 1MB, algorithm: {}}}]", algorithm);
    EXPECT_EQ(packets_on_spines(fabric, {workload, off}), 0U) << algorithm;
  }
}

TEST(NcclCosts, ASliceTakesAStepACopyAndItsTurnAtTheProxy) {
  const double slice_us = 4 + 131'072 / 10e3;
  const auto time_of = [](int channels) {
    return completion_us(simulated(
        servers(2, 1, fmt::format("kind: send-receive, size: 128MiB, channels: {}", channels)),
        {kRoundCosts}));
  };
  EXPECT_NEAR(time_of(1), 1024 * (slice_us + 1), 50);
  EXPECT_NEAR(time_of(4), 256 * (slice_us + 4), 50);
  // Then the NIC is the limit, between the first slice's way to it and the last one's from it.
  const double ends_us = 10 + (slice_us + 16) + 3 + 5 + 2 + slice_us;
  EXPECT_NEAR(time_of(16), 134'217'728 / 50e3 * 4178 / 4096 + ends_us, 20);
}

TEST(NcclCosts, ASmallSumClimbsTheHostsAndComesDown) {
  const double within = 1 + 0.2;
  const double between = 1 + 1 + 3 + 2;
  for (const auto& [hosts, levels] : {std::pair(2, 1), std::pair(4, 2), std::pair(7, 3)}) {
    const RunResult result =
        simulated(servers(hosts, 4, "kind: all-reduce, size: 8B, algorithm: tree"), {kRoundCosts});
    EXPECT_NEAR(completion_us(result), 10 + 2 * (3 * within + levels * between) + 1, 0.4) << hosts;
  }
}

TEST(NcclCosts, EachOneSlowsSomeCall) {
  const std::string sweep = R"(topology: {kind: rail-optimised, hosts: 2, rails: 4, rate: 400G}
workloads:
  - {name: a, kind: all-reduce, size: [8B, 64KiB], protocol: ll}
  - {name: b, after: a, kind: all-reduce, size: 1MiB, protocol: ll128}
  - {name: c, after: b, kind: all-reduce, size: 8MiB, algorithm: nvls}
  - {name: d, after: c, kind: all-gather, size: 8MiB, protocol: simple}
  - {name: e, after: d, kind: all-to-all, size: 1MiB}
)";
  const Time usual = simulated(sweep).duration;
  const Calibration& preset = calibration_presets().front().calibration;
  formats::keys::of<formats::keys::Costs>().for_each_cost([&](const auto& key, auto member) {
    auto worse = preset.*member;
    worse = std::is_same_v<decltype(worse), Time> ? worse * 4 : worse / 4;
    const std::string change = fmt::format("calibration.{}={}", key.name, key.values.write(worse));
    EXPECT_GT(simulated(sweep, {change}).duration, usual + 2_us) << change;
  });
}

TEST(NcclCosts, ALostLastPacketWaitsForTheTimeout) {
  const std::string lossy = servers(2, 1, "kind: broadcast, size: 1KB") + R"(
faults: [{kind: loss, link: [h0, sw0], probability: 1, frames: data, at: 5us, duration: 50us}])";
  const auto seconds = [&](Overrides overrides) {
    overrides.push_back(kRoundCosts);
    return completion_us(simulated(lossy, overrides)) / 1e6;
  };
  EXPECT_NEAR(seconds({}), 4.295, 0.001);
  EXPECT_NEAR(seconds({"workloads.0.ib_timeout=14"}), 0.0671, 0.0001);
  EXPECT_NEAR(seconds({"transport.timeout=2ms"}), 0.002, 0.0001);
}

std::vector<std::string> calls_of_every_kind(const char* size) {
  std::vector<std::string> calls;
  for (const CollectiveKind& kind : collective_kinds()) {
    if (kind.is_nccls() || kind.algorithm == "direct")
      calls.push_back(
          fmt::format("kind: {}, algorithm: {}, size: {}", kind.name, kind.algorithm, size));
  }
  return calls;
}

TEST(NcclGraphs, TheirBoundsHoldAndAreNotFarOff) {
  for (const char* size : {"1B", "70001B", "300MB"}) {
    for (const std::string& call : calls_of_every_kind(size)) {
      for (const auto& [hosts, gpus] : {std::pair(1, 4), std::pair(3, 3), std::pair(5, 1)}) {
        if (gpus == 1 && call.find("nvls") != std::string::npos) continue;
        const Scenario scenario = scenario_of(servers(hosts, gpus, call + ", queue_pairs: 2"));
        const Pattern& pattern = *scenario.workloads.at(0).pattern;
        const WorkloadGraph graph = pattern.build();
        const auto connections = static_cast<double>(graph.connections().size());
        SCOPED_TRACE(fmt::format("{} on {} x {}", call, hosts, gpus));
        EXPECT_LE(connections, pattern.bounds().connections + 1e-6);
        if (connections > 100) {
          EXPECT_GT(connections, pattern.bounds().connections / 2);
        }
        EXPECT_LE(graph.steps().size(), 6 * pattern.bounds().uses + 3 * hosts * gpus);
      }
    }
  }
}

// Otherwise the engine would have to take a job instant by instant, on one thread.
TEST(NcclGraphs, NoHostWaitsForWhatNoMessageTellsIt) {
  std::string steps;
  for (std::string call : calls_of_every_kind("20MB"))
    steps += fmt::format("{{compute: 1us}}, {{{}}},", call.replace(0, 4, "collective"));
  const Scenario scenario =
      scenario_of(servers(3, 4, fmt::format("kind: training, steps: [{}]", steps)));
  const TrafficPlan plan(scenario);
  EXPECT_THAT(
      find_coordinated_steps(plan.workloads.at(0).graph, plan.queue_pairs, scenario.topology),
      ::testing::Each(false));
}

TEST(NcclEstimate, TheClosedFormThatSteersAFitIsNearThePackets) {
  for (const char* size : {"256B", "200KB", "40MB"}) {
    for (const std::string& call : calls_of_every_kind(size)) {
      const std::string yaml = servers(3, 4, call, "200G");
      const Scenario scenario = scenario_of(yaml);
      const double estimate = experiments::estimate_time(
          dynamic_cast<const Collective&>(*scenario.workloads.at(0).pattern).call(),
          scenario.calibration.value(), {2_us, 4096 / 4178.0});
      EXPECT_NEAR(estimate / completion_us(simulated(yaml, {"policy.classes.0.cc=none"})), 1, 0.25)
          << call;
    }
  }
}

}  // namespace
}  // namespace weir::test
