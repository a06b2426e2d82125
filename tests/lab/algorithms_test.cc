#include <gmock/gmock.h>

#include "support/command_test.h"
#include "support/own_algorithms.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

class PairedAlgorithms : public LabTest {
 protected:
  void expect_agreement(const std::string& yaml, const Arguments& extra = {}) {
    const Outcome outcome = run({"run"}, yaml, extra);
    ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    EXPECT_EQ(shell("for file in result.json flows.csv ports.csv queues.csv flow_decisions.csv; do "
                    "diff -I '\"backend\"' out/sim/$file out/lab/$file; done")
                  .output,
              "");
  }
};

TEST_F(PairedAlgorithms, TheBuiltInOnesPlayOutTheSameSideBySideAndUnderLoss) {
  expect_agreement(R"(
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 3}
transport: {timeout: 300us}
policy:
  classes:
    - {name: dcqcn}
    - {name: timely, priority: 1, cc: timely, timely: {t_low: 15us, t_high: 60us}}
    - {name: swift, priority: 2, cc: swift, swift: {base_target: 5us, scaling_range: 5us}}
    - {name: hpcc, priority: 4, cc: hpcc}
  controller: {pacing: on, placement: on}
workloads:
  - {kind: incast, receiver: h0, size: 1MB, class: dcqcn}
  - {kind: incast, receiver: h1, size: 2MB, class: timely}
  - {kind: incast, receiver: h3, size: 1000001B, class: swift}
  - {kind: incast, receiver: h4, size: 1MB, class: hpcc}
faults:
  - {kind: loss, link: [h5, leaf1], probability: 0.02}
  - {kind: loss, link: [h2, leaf0], probability: 1, at: 20us, duration: 200us})");
  EXPECT_GT(figure("retransmissions", "out/lab"), 0);
  EXPECT_GT(figure("timeouts", "out/lab"), 0);
}

TEST_F(PairedAlgorithms, TelemetryIsOnTheWireBehindAValidRocePacket) {
  ASSERT_EQ(lab(kSmallIncast, {"--set", "policy.classes.training.cc=hpcc", "--pcap"}).status, 0);
  EXPECT_LT(figure("queue_peak_bytes"), 100'000);
  // Data that the switch has sent, and the ACKs that echo it, each have one hop.
  EXPECT_EQ(shell("tshark -r out/pcap/h0-sw0.pcap -Y 'infiniband.bth.opcode in {7, 17} && "
                  "frame[-42] == 01' -T fields -e frame.len -e ip.len | sort -u")
                .output,
            "104\t48\n4196\t4140\n");
}

TEST_F(PairedAlgorithms, TheExampleInTheDocsRunsPairedAndReplaysWithoutItsFile) {
  const std::string source = text_of(source_path("examples/algorithm/dctcp.c"));
  EXPECT_LE(std::ranges::count(source, '\n'), 40);
  EXPECT_THAT(text_of(source_path("docs/reference/algorithms.md")), HasSubstr(source));
  write("dctcp.c", source);
  expect_agreement(text_of(source_path("examples/algorithm/incast.yaml")));
  EXPECT_GT(figure("ecn_marks", "out/lab"), 0);
  EXPECT_LT(figure("queue_peak_bytes", "out/lab"), 300'000);
  EXPECT_EQ(shell("rm dctcp.c && $WEIR replay out/sim --run-code").status, 0);
}

TEST_F(PairedAlgorithms, TimersTelemetryTablesAndFunctionsWorkInAFileOfYourOwn) {
  write("mine.c", algorithm_with(R"(
    if (in->event == WEIR_ON_START) out->rate_bps = 0;
    if (in->event == WEIR_ON_TIMER) out->rate_bps = step(s->count++);
    if (in->hop_count && in->hops[0].queue_ns > LIMIT) s->count = 0;
    if (out->review_ns == WEIR_NEVER_NS) out->review_ns = in->now_ns + 10000;)",
                                 R"(#include <stdint.h>
    static const uint64_t kGbps[4] = {10, 30, 60, 90};
    __attribute__((noinline)) static uint64_t step(uint64_t i) { return kGbps[i % 4] * 1000000000; })"));
  expect_agreement(
      std::string(kSmallIncast) +
      "policy: {classes: [{name: a, cc: mine.c, telemetry: true, parameters: {LIMIT: 2us}}]}");
  // Without the timer, the first gap at 1 Mb/s would take 33 ms.
  EXPECT_LT(figure("duration_us", "out/lab"), 1000);
}

TEST_F(PairedAlgorithms, ARunningLabTakesNewSettingsButNoOtherRateControl) {
  const std::string yaml = std::string(kSmallIncast) + "policy: {classes: [{name: a, cc: hpcc}]}";
  const std::string half = "policy.classes.a.hpcc.target=0.5";
  ASSERT_EQ(run({"sim"}, yaml, {"--set", half}).status, 0);
  const double expected = figure("duration_us");
  ASSERT_EQ(lab(yaml, {"--exec", "0us $WEIR lab policy --set " + half}).status, 0);
  EXPECT_EQ(figure("duration_us"), expected);
  EXPECT_THAT(lab(yaml, {"--exec", "0us $WEIR lab policy --set policy.classes.a.cc=swift"}).errors,
              HasSubstr("cannot change cc"));
}

TEST_F(PairedAlgorithms, WhatTheVerifierRefusesIsNamedByItsLine) {
  write("mine.c", algorithm_with("s->table[in->sent_packets] = 1;"));
  const Outcome checked = weir({"check", write("s.yaml", kOneFlowUnderMine)});
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.errors, HasSubstr("mine.c:4: the kernel's verifier refuses this"));
  write("mine.c", algorithm_with("*s->pointer = 1;"));
  const Outcome outcome = lab(kOneFlowUnderMine);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("mine.c:4: the kernel's verifier refuses this"));
}

}  // namespace
}  // namespace weir::test
