// SEND and READ in a scenario's own flows, and recordings.
#include <fmt/format.h>

#include "sim/simulated.h"
#include "weir/core/error.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

// On an ideal star at 100 Gb/s: two links of 1 us, and 82 bytes on top of a frame's payload.
double crossing_us(double payload) { return 2 * (1 + (payload + 82) * 8 / 100e3); }

std::string one_flow(const char* operation, const char* size) {
  return fmt::format(
      "{}\nworkloads: [{{kind: flows, flows: [{{src: h1, dst: h0, size: {}, operation: {}}}]}}]",
      kIdleStar, size, operation);
}

std::string recording(const std::string& requests) {
  return fmt::format(R"({}
workloads:
  - kind: recording
    connections: [{{from: h1, to: h0, udp_port: 50000, mtu: 1024}}, {{from: h1, to: h1, udp_port: 0, mtu: 1024}}]
    requests: |
{})",
                     kIdleStar, requests);
}

TEST(Operations, EachHasItsOwnHeadersAndDirection) {
  const auto time_of = [](const char* operation) {
    return completion_us(simulated(one_flow(operation, "1000B"), {kIdealCalibration}));
  };
  EXPECT_NEAR(time_of("write"), crossing_us(1016) + crossing_us(4), 1e-6);
  EXPECT_NEAR(time_of("send"), crossing_us(1000) + crossing_us(4), 1e-6);
  EXPECT_NEAR(time_of("read"), crossing_us(16) + crossing_us(1004), 1e-6);
  const FlowResult read = simulated(one_flow("read", "1000B")).workloads[0].flows.at(0);
  EXPECT_EQ(std::pair(read.source, read.destination), std::pair(1U, 0U));
}

TEST(Operations, TheResponsesOfAnIncastOfReadsAreMarkedAndSlowed) {
  const RunResult result = simulated(kSmallIncast, {"workloads.incast.operation=read"});
  const RunResult written = simulated(kSmallIncast);
  EXPECT_GT(result.cnps, 0);
  EXPECT_NEAR(result.fabric.queue_peak.over(written.fabric.queue_peak), 1, 0.1);
  EXPECT_NEAR(completion_us(result) / completion_us(written), 1, 0.1);
}

TEST(Operations, AReadSurvivesLossAndAStoppedOneCountsWhatHasCome) {
  const RunResult lossy = simulated(one_flow("read", "4MB"),
                                    {"faults=[{kind: loss, link: [h0, sw0], probability: 1%}]"});
  EXPECT_GT(lossy.transport.retransmissions, 0);
  EXPECT_EQ(lossy.transport.received, 4_MB);
  const RunResult stopped = simulated(one_flow("read", "4MB"), {"stop=100us"});
  EXPECT_NEAR(stopped.flows.delivered.over(1_MB), 1.17, 0.02);
}

TEST(Operations, AFlowOnAnyHostCanWaitForAReadOnEveryEngine) {
  const Scenario scenario = scenario_of(fmt::format(R"({}
workloads:
  - kind: flows
    iterations: 2
    flows:
      - {{name: first, src: h1, dst: h0, size: 100KB, operation: read}}
      - {{src: h2, dst: h1, size: 1KB, after: first, operation: send}})",
                                                    kIdleStar));
  for (const RunResult& result :
       {sim::simulate(scenario), sim::simulate_natively(scenario, Threads::exactly(2)).result}) {
    const std::vector<FlowResult>& flows = result.workloads.at(0).flows;
    ASSERT_EQ(flows.size(), 4);
    EXPECT_EQ(flows[1].record.start, flows[0].record.end);
  }
}

TEST(Recordings, ARequestWaitsForItsPauseAndForWhatItNames) {
  const RunResult result = simulated(recording(R"(      0 0 send+imm 2048 50us  # two packets
      1 1 write 0 3us arrived:0
      0 2 write 12500 0us arrived:1
      0 0 read 100 0us done:2
)"),
                                     {kIdealCalibration});
  const double first = (1024 + 82) * 8 / 100e3 + crossing_us(1028);
  const double loopback = 1 + 2 * 0.5;
  EXPECT_NEAR(completion_us(result),
              first + 3 + crossing_us(16) + loopback + crossing_us(16) + crossing_us(104), 0.02);
  EXPECT_NEAR(to_us(result.duration), 50 + completion_us(result), 1e-6);
  EXPECT_EQ(result.workloads[0].size, 2148_B);
}

TEST(Recordings, ADatagramIsDoneAsItArrives) {
  const RunResult result =
      simulated(recording("      0 0 datagram 1000 0us\n"), {kIdealCalibration});
  EXPECT_NEAR(completion_us(result), crossing_us(1000), 0.02);
  EXPECT_EQ(result.workloads[0].summary.delivered, 1000_B);
}

TEST(Recordings, WhatIsWrongIsRefusedWithItsLine) {
  const auto error_of = [](const std::string& yaml,
                           const Overrides& overrides = {}) -> std::string {
    try {
      scenario_of(yaml, overrides);
    } catch (const InputError& error) {
      return error.what();
    }
    return "none";
  };
  for (const auto& [line, complaint] : std::initializer_list<std::pair<const char*, const char*>>{
           {"0 0 write 1", "write it like"},
           {"0 4 write 1 0us", "'4' is not one of the queue pairs"},
           {"0 0 wirte 1 0us", "did you mean 'write'"},
           {"0 0 write 2000000000 0us", "is not a size"},
           {"0 0 write 1 soon", "soon"},
           {"0 0 write 1 0us done:1", "is not an earlier request"},
           {"0 0 write 1 0us arrived:0", "happens on another host"},
           {"0 1 write 1 0us", "posted on another host"}}) {
    EXPECT_THAT(error_of(recording(fmt::format("      0 0 write 1 0us\n      {}\n", line))),
                testing::AllOf(HasSubstr("s.yaml:7: request 1"), HasSubstr(complaint)));
  }
  EXPECT_THAT(error_of(one_flow("send", "1KB"), {"transport.kind=uec"}),
              HasSubstr("only one way to send"));
  EXPECT_THAT(error_of(one_flow("read", "1KB"),
                       {"topology={kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1}",
                        "load_balancing=spray"}),
              HasSubstr("must arrive in order"));
  const auto commands = [](const char* keys) {
    return fmt::format("{}\nworkloads: [{{kind: command, {}}}]", kIdleStar, keys);
  };
  EXPECT_THAT(error_of(commands("name: ../up, run: {h0: date}")), HasSubstr("names the folder"));
  EXPECT_THAT(error_of(commands("run: {h0: date, h0-h1: date}")),
              HasSubstr("h0 has commands already"));
  EXPECT_THAT(error_of(commands("iterations: 2, run: {h0: date}")), HasSubstr("commands run once"));
  EXPECT_THAT(error_of(commands("run: {h7: date}")), HasSubstr("unknown host 'h7'"));
}

}  // namespace
}  // namespace weir::test
