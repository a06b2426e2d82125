#include <fmt/format.h>

#include "sim/simulated.h"

namespace weir::test {
namespace {

// The time that a 100G link takes for a megabyte of payload.
constexpr double kUsPerMb = 80 * 4178 / 4096.0;

RunResult on_star(int hosts, const std::string& workloads, const Overrides& overrides = {}) {
  return simulated(
      fmt::format("topology: {{kind: star, hosts: {}}}\nworkloads: [{}]", hosts, workloads),
      overrides);
}

struct ClosedForm {
  const char* name;
  const char* keys;
  int ranks;
  double on_busiest_link;  // in units of the size
  double in_all;
};

class Collectives : public ::testing::TestWithParam<ClosedForm> {};

TEST_P(Collectives, TakeTheTimeOfTheirBusiestLinkOnAnIdleStar) {
  const ClosedForm& form = GetParam();
  const RunResult result =
      on_star(form.ranks, fmt::format("{{{}, size: 96MB}}", form.keys), {kIdealCalibration});
  const double ratio = completion_us(result) / (96 * kUsPerMb * form.on_busiest_link);
  std::cout << form.name << ": " << ratio << " of the closed form\n";
  EXPECT_NEAR(ratio, 1, 0.03);
  EXPECT_NEAR(result.flows.payload.over(96_MB), form.in_all, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(
    Each, Collectives,
    ::testing::Values(
        ClosedForm{"Ring", "kind: all-reduce", 8, 1.75, 14},
        ClosedForm{"RingOnChannels", "kind: all-reduce, channels: 2, queue_pairs: 4", 8, 1.75, 14},
        ClosedForm{"Tree", "kind: all-reduce, algorithm: tree", 8, 2, 14},
        ClosedForm{"TreeOfEleven", "kind: all-reduce, algorithm: tree", 11, 2, 20},
        ClosedForm{"HalvingDoubling", "kind: all-reduce, algorithm: halving-doubling", 8, 1.75, 14},
        ClosedForm{"Hierarchical", "kind: all-reduce, algorithm: hierarchical, local_size: 4", 12,
                   22 / 12.0, 22},
        ClosedForm{"AllGather", "kind: all-gather", 8, 0.875, 7},
        ClosedForm{"ReduceScatter", "kind: reduce-scatter", 6, 5 / 6.0, 5},
        ClosedForm{"AllToAll", "kind: all-to-all", 8, 0.875, 7},
        ClosedForm{"Doubling", "kind: all-gather, algorithm: doubling", 8, 0.875, 7},
        ClosedForm{"Reduce", "kind: reduce", 5, 1, 4},
        // Its window is small enough to keep the incast below Kmin.
        ClosedForm{"Gather", "kind: gather, window: 128KiB", 3, 2 / 3.0, 2 / 3.0},
        ClosedForm{"Scatter", "kind: scatter", 4, 0.75, 0.75},
        ClosedForm{"Broadcast", "kind: broadcast", 8, 1, 7},
        ClosedForm{"SendReceive", "kind: send-receive", 8, 1, 8},
        ClosedForm{"InGroups", "kind: all-reduce, group_size: 2, stride: 2", 8, 1, 8}),
    [](const auto& test) { return test.param.name; });

TEST(Workloads, ATreeBeatsARingOnSmallMessages) {
  const auto time = [](const std::string& algorithm) {
    return completion_us(
        on_star(64, "{kind: all-reduce, size: 1KB, algorithm: " + algorithm + "}"));
  };
  EXPECT_LT(time("tree") * 5, time("ring"));
}

TEST(Workloads, TrainingExposesOnlyTheCommunicationThatComputeDoesNotCover) {
  const std::string job = R"({name: job, kind: training, iterations: 2,
      steps: [{compute: 1ms}, {collective: all-reduce, size: 8MB}, {compute: 2ms}]})";
  const auto exposed_us = [&](Overrides overrides, Time compute) {
    overrides.emplace_back(kIdealCalibration);
    const WorkloadResult result = on_star(4, job, overrides).workloads[0];
    EXPECT_EQ(result.compute, compute);
    return to_us(*result.completion - result.compute);
  };
  const double all_reduces = 2 * 12 * kUsPerMb;
  EXPECT_NEAR(exposed_us({}, 6_ms), all_reduces, 20);
  EXPECT_EQ(exposed_us({"workloads.job.steps.1.overlap=true"}, 6_ms), 0);
  EXPECT_NEAR(exposed_us({"workloads.job.stragglers={h2: 1.5}"}, 9_ms), all_reduces, 20);
  const Time jittered = on_star(4, job, {"workloads.job.jitter=10%"}).workloads[0].compute;
  EXPECT_GT(jittered, 6_ms);
  EXPECT_LT(jittered, 6600_us);
}

TEST(Workloads, TwoJobsOnTheSameHostsShareTheLinksOrTakeTurns) {
  const std::string jobs =
      "{name: a, kind: all-gather, size: 8MB}, {name: b, kind: all-gather, size: 8MB}";
  EXPECT_NEAR(completion_us(on_star(4, jobs, {kIdealCalibration}), 1), 12 * kUsPerMb, 20);
  const RunResult in_turn =
      on_star(4, jobs, {kIdealCalibration, "workloads.b.after=a", "workloads.b.start=1ms"});
  EXPECT_NEAR(completion_us(in_turn, 1), 6 * kUsPerMb, 10);
  EXPECT_NEAR(to_us(in_turn.duration), 12 * kUsPerMb + 1000, 20);
}

TEST(Workloads, PoissonTrafficOffersItsLoadAndSlowsWithIt) {
  for (const std::string sizes : {"storage", "web-search", "rpc", "[[1KB, 50%], [9KB, 100%]]"}) {
    // Long enough for the rare large flows to average out.
    const int milliseconds = sizes == "web-search" ? 10'000 : sizes == "storage" ? 1000 : 200;
    const Scenario scenario = scenario_of(
        kOneFlow,
        {fmt::format("workloads=[{{kind: poisson, sizes: {}, load: 20%, duration: {}ms}}]", sizes,
                     milliseconds)});
    EXPECT_NEAR(scenario.workloads[0].pattern->traits().size.over(12500_KB * 2) / milliseconds, 0.2,
                0.02)
        << sizes;
  }
  const auto tail = [](const std::string& load) {
    return on_star(8, "{kind: poisson, sizes: storage, duration: 5ms, load: " + load + "}")
        .flows.slowdown_by_size[0]
        .p99;
  };
  EXPECT_GT(tail("60%"), 2 * tail("2%"));
}

TEST(Workloads, AnIdleRequestTakesItsTwoTripsAndItsService) {
  const std::string serving = R"({name: s, kind: inference, servers: h0, requests_per_second: 2000,
      duration: 100ms, request: 1KB, reply: 100KB, service: 50us, target: 100us})";
  const RequestSummary requests = on_star(4, serving).workloads[0].requests;
  EXPECT_NEAR(requests.completed, 200, 50);
  EXPECT_NEAR(to_us(requests.latency.p50), 2 + 50 + 2 + 0.1 * kUsPerMb, 1);
  EXPECT_EQ(requests.share_within_target, 1);
  EXPECT_EQ(
      on_star(4, serving, {"workloads.s.target=60us"}).workloads[0].requests.share_within_target,
      0);
}

TEST(Workloads, APipelinesStagesRunOneAfterAnother) {
  const RunResult result = on_star(3, R"({kind: program, ranks: {
      h0: [{compute: 1ms}, {send: h1, size: 1MB}],
      h1: [{receive: h0}, {compute: 1ms}, {send: h2, size: 1MB}],
      h2: [{receive: h1}]}})",
                                   {kIdealCalibration});
  EXPECT_NEAR(completion_us(result), 2000 + 2 * kUsPerMb, 10);
}

TEST(Workloads, SpreadRanksSendEverythingOverTheSpines) {
  const std::string yaml = R"(topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 4}
calibration: ideal
policy: {classes: [{name: training, cc: none}]}
workloads: [{name: job, kind: all-reduce, size: 8MB}])";
  const auto time = [&](const std::string& placement) {
    return completion_us(simulated(yaml, {"workloads.job.placement=" + placement}));
  };
  EXPECT_NEAR(time("spread") / time("ordered"), 4, 0.1);
  EXPECT_GT(time("random"), 1.5 * time("ordered"));
}

TEST(Fabrics, EightRailsCarryEightTimesOneNicAndDropNothing) {
  const std::string yaml = R"(topology: {kind: rail-optimised, hosts: 4, rails: 8}
calibration: ideal
workloads: [{name: job, kind: all-reduce, size: 128MB}])";
  for (const std::string setting :
       {"algorithm=ring", "algorithm=hierarchical", "kind=all-to-all"}) {
    const RunResult result = simulated(yaml, {"workloads.job." + setting});
    EXPECT_EQ(result.fabric.drops, 0) << setting;
    if (setting == "algorithm=ring") {
      EXPECT_NEAR(efficiency(result), 0.98, 0.3 / 8);
    }
  }
  const RunResult inside =
      simulated(yaml, {"workloads=[{kind: flows, flows: [{src: h0.0, dst: h0.7, size: 450MB}]}]"});
  EXPECT_EQ(completion_us(inside), 1001);
  EXPECT_EQ(inside.data_packet_hops, 0);
}

TEST(Fabrics, AChassisBlocksOnlyIfItsBackplaneIsSlow) {
  const std::string yaml = R"(topology: {kind: chassis, cards: 2, hosts_per_card: 4}
calibration: ideal
policy: {classes: [{name: training, cc: none}]}
workloads: [{kind: send-receive, placement: spread, size: 16MB}])";
  EXPECT_NEAR(completion_us(simulated(yaml)) / (16 * kUsPerMb), 1, 0.02);
  EXPECT_NEAR(completion_us(simulated(yaml, {"topology.speedup=0.5"})) / (16 * kUsPerMb), 2, 0.04);
}

TEST(Fabrics, LatencyIsPaidInEachNicAndSwitch) {
  const double plain = completion_us(simulated(kOneFlow));
  const RunResult slow =
      simulated(kOneFlow, {"topology.nic_latency=3us", "topology.switch_latency=500ns"});
  EXPECT_NEAR(completion_us(slow) - plain, 2 * (3 + 0.5 + 3), 0.001);
  EXPECT_NEAR(slow.max_utilisation, kUsPerMb / completion_us(slow), 0.002);
}

}  // namespace
}  // namespace weir::test
