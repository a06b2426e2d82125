// The congestion experiments of experiments/hardware, against what their authors measured. Where
// Weir misses a figure, a test holds the cause that docs/reference/nics.md gives.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/simulated.h"

namespace weir::test {
namespace {

std::string hardware_case(const std::string& name) {
  return text_of(source_path("experiments/hardware/" + name + ".yaml"));
}

void expect_within_a_quarter(const std::string& what, double weir, double measured) {
  fmt::print("{}: {:.4g}, against {:.4g}\n", what, weir, measured);
  EXPECT_NEAR(weir, measured, measured / 4) << what;
}

double percentile_of(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size())));
}

double goodput_gbps(const RunResult& result, size_t workload) {
  return result.workloads.at(workload).algbw_bytes_per_s.value() * 8 / 1e9;
}

TEST(Hardware, CnpsAreLimitedForThePortTheAddressOrTheQueuePair) {
  for (const auto& [model, interval_us, limits] :
       {std::tuple("connectx-5", 4, 1), {"connectx-4-lx", 4, 4}, {"e810", 50, 8}}) {
    const RunResult result = simulated(hardware_case("cnp-rate"), {fmt::format("nic={}", model)});
    const double most = to_us(result.duration) / interval_us * limits;
    expect_within_a_quarter(fmt::format("CNPs of {}", model), static_cast<double>(result.cnps),
                            most);
    EXPECT_LE(result.cnps, most);
  }
}

TEST(Hardware, ALostPacketIsSentAgainAsLateAsWasMeasured) {
  for (const auto& [model, measured_us] :
       {std::pair("connectx-5", 6), {"connectx-4-lx", 166}, {"e810", 19}}) {
    const std::string nic = fmt::format("nic={}", model);
    const RunResult lossy = simulated(hardware_case("one-loss"), {nic});
    const RunResult clean = simulated(hardware_case("one-loss"), {nic, "faults=null"});
    EXPECT_EQ(lossy.fabric.drops, 1);
    expect_within_a_quarter(fmt::format("us for a loss on {}", model),
                            completion_us(lossy) - completion_us(clean), measured_us);
  }
}

TEST(Hardware, AConnectXRegainsTheLinkSlowly) {
  const RunResult result = simulated(hardware_case("recovery"), {"stop=600ms"});
  const double alone_since_ms = completion_us(result, 1) / 1000;
  std::vector<std::pair<double, double>> climb;  // ms since then, and Gb/s
  for (const FlowResult& flow : result.workloads[0].flows) {
    const FlowRecord& record = flow.record;
    const double ms = to_us(record.start) / 1000 - alone_since_ms;
    if (ms < 0 || record.end == kNever) continue;
    climb.emplace_back(ms, record.size.over(1_B) * 8 / to_us(record.end - record.start) / 1000);
    if (climb.back().second > 0.95 * 98) break;
  }
  const auto [ms, gbps] = climb.back();
  EXPECT_GT(gbps, 0.95 * 98);
  expect_within_a_quarter("ms to 95%", ms, 447);
  expect_within_a_quarter("Gb/s a ms", (gbps - climb[0].second) / (ms - climb[0].first), 0.1);
}

TEST(Hardware, TwoSendersShareALossyPortEvenly) {
  const RunResult result = simulated(hardware_case("lossy-incast"));
  for (const size_t sender : {0, 1})
    expect_within_a_quarter("Gb/s of a sender", goodput_gbps(result, sender), 76 / 2.0);
}

TEST(Hardware, ExactTimingStarvesASenderAndJitterAloneStarvesBoth) {
  const RunResult exact = simulated(hardware_case("lossy-incast"), {"nic=ideal", "stop=50ms"});
  EXPECT_GT(goodput_gbps(exact, 0), 50 * goodput_gbps(exact, 1));
  const RunResult noisy =
      simulated(hardware_case("lossy-incast"), {"nic=ideal", "nic.jitter=on", "stop=50ms"});
  EXPECT_LT(goodput_gbps(noisy, 0) + goodput_gbps(noisy, 1), 5);
}

TEST(Hardware, RareLossesDoNotSlowAConnectX) {
  const RunResult result =
      simulated(hardware_case("lossy-incast"),
                {"stop=100ms", "workloads=[{kind: incast, senders: [h1], receiver: h0, size: 9GB}]",
                 "faults=[{kind: loss, link: [h1, sw0], frames: data, probability: 1e-5}]"});
  EXPECT_GT(result.fabric.drops, 0);
  EXPECT_GT(goodput_gbps(result, 0), 94);
}

// The marking probability at the fixed point of the paper's equations 7 to 9, for its settings and
// packets of 1,106 bytes on the wire.
double fluid_marking(int senders) {
  const double rate = 40e9 / 8 / 1106 / senders, step = 40e6 / 8 / 1106;
  const double in_period = 55e-6 * rate, in_interval = 50e-6 * rate, in_counter = 10e6 / 1086;
  double low = 0, high = 0.05;
  while (high - low > 1e-7) {
    const double p = (low + high) / 2;
    const auto unmarked = [&](double packets) { return std::pow(1 - p, packets); };
    const double by_bytes = p / (unmarked(-in_counter) - 1);
    const double by_timer = p / (unmarked(-in_period) - 1);
    const double cuts = (1 - unmarked(in_interval)) / 50e-6;
    const double below_target =
        step * rate * (unmarked(5 * in_counter) * by_bytes + unmarked(5 * in_period) * by_timer) /
        cuts;
    const bool falls = (1 - unmarked(in_period)) * cuts > below_target * (by_bytes + by_timer);
    (falls ? high : low) = p;
  }
  return low;
}

// In KB, over the second half of the run.
double settled_queue(const RunResult& result, double share) {
  const std::vector<Bytes>& peaks = result.queues.traces.at(0).peaks;
  std::vector<double> depths;
  for (size_t i = peaks.size() / 2; i < peaks.size(); ++i) depths.push_back(peaks[i].over(1_KB));
  return percentile_of(depths, share);
}

TEST(Hardware, DcqcnKeepsTheQueueThatItsPapersModelGives) {
  for (const int senders : {2, 4, 8}) {
    const RunResult result = simulated(hardware_case("dcqcn-incast"),
                                       {fmt::format("workloads.incast.senders=h1-h{}", senders)});
    expect_within_a_quarter("Gb/s", result.max_utilisation * 40, 39);
    expect_within_a_quarter(fmt::format("median KB with {} senders", senders),
                            settled_queue(result, 0.5), 5 + 195 * fluid_marking(senders) / 0.01);
  }
}

TEST(Hardware, NineteenSendersNeedMoreMarksThanThePapersPmaxGives) {
  EXPECT_GT(fluid_marking(19), 0.01);
  const RunResult stated = simulated(hardware_case("dcqcn-incast"));
  expect_within_a_quarter("Gb/s", stated.max_utilisation * 40, 39);
  EXPECT_GT(settled_queue(stated, 0.95), 200);
  const RunResult steeper =
      simulated(hardware_case("dcqcn-incast"), {"policy.classes.training.ecn.pmax=10%"});
  expect_within_a_quarter("p95 KB with a pmax of 10%", settled_queue(steeper, 0.95), 76.6);
}

// Shorter runs than the scenario's, so that there can be enough of them for a median.
TEST(Hardware, PausesSlowAVictimAndMoreSoWithDistantSenders) {
  for (const auto& [variant, measured] : {std::pair("alone", 10.0), {"joined", 4.5}}) {
    Scenario scenario = scenario_of(
        hardware_case("pfc-victim"),
        {fmt::format("variant={}", variant), "stop=14ms", "workloads.victim.start=6ms"});
    std::vector<double> rates;
    for (scenario.seed = 1; scenario.seed <= 25; ++scenario.seed)
      rates.push_back(goodput_gbps(sim::simulate_natively(scenario).result, 0));
    expect_within_a_quarter(fmt::format("Gb/s of the victim, {}", variant),
                            percentile_of(rates, 0.5), measured);
  }
}

TEST(Hardware, SevenSendersFillTheQueueAsTheyDidOnAnFpga) {
  expect_within_a_quarter(
      "peak KB", simulated(hardware_case("fpga-incast")).fabric.queue_peak.over(1_KB), 550);
}

TEST(Hardware, AStreamPausesTheSpinesAndAGatherDoesNot) {
  const Scenario scenario = scenario_of(hardware_case("meta-incast"));
  const RunResult stream = sim::simulate_natively(scenario).result;
  double pauses = 0;
  for (const PortResult& port : stream.ports) {
    if (scenario.topology.owner_name(port.port) == "leaf0")
      pauses += static_cast<double>(port.congestion.pause_frames);
  }
  expect_within_a_quarter("pauses a second", pauses / stream.duration.over(1_s), 350'000);
  const RunResult gather = simulated(hardware_case("meta-incast"), {"variant=gather"});
  EXPECT_FALSE(gather.was_stopped);
  EXPECT_EQ(gather.fabric.pause_frames, 0);
}

}  // namespace
}  // namespace weir::test
