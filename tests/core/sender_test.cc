#include "weir/bpf/cc/sender.h"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "support/scenarios.h"
#include "weir/core/scenario/sender_setup.h"
#include "weir/core/scenario/traffic_plan.h"

namespace weir::test {
namespace {

// Records what an algorithm would be told.
class SenderTest : public ::testing::Test {
 protected:
  SenderTest() { sender.setup = {WEIR_OWN_ALGORITHM, 1, 100'000'000'000, 8000, 4096, 4178, 1}; }

  static void record(weir_sender* s, void* self) {
    auto& test = *static_cast<SenderTest*>(self);
    test.heard.push_back(s->call.signal);
    if (test.answer) test.answer(s->call.pace);
  }
  void send(uint64_t now_ns, uint64_t number) {
    weir_sender_on_send(&sender, now_ns, number & WEIR_PSN_MASK, 1, record, this);
  }
  weir_signal ack(uint64_t now_ns, uint64_t number, bool is_nak = false, weir_trailer report = {}) {
    const weir_frame fields{.kind = WEIR_ACK,
                            .is_nak = is_nak,
                            .psn = static_cast<uint32_t>(number & WEIR_PSN_MASK),
                            .trailer = report};
    weir_sender_on_ack(&sender, now_ns, &fields, record, this);
    return heard.back();
  }
  long count(weir_cc_event event) const {
    return std::ranges::count(heard, event, &weir_signal::event);
  }

  weir_sender sender{};
  std::vector<weir_signal> heard;
  std::function<void(weir_pace&)> answer;
};

TEST_F(SenderTest, EverySampleIsOfTheAcknowledgedPacketAndEveryRoundEndsWithOne) {
  // A packet each 100 ns, with a round trip that grows from 10 us to far more than the probes span.
  const auto rtt_of = [](uint64_t number) { return 10'000 + 100 * number; };
  uint64_t acked = 0;
  uint64_t samples = 0;
  uint64_t rounds = 0;
  for (uint64_t number = 0; number < 10'000; ++number) {
    for (; 100 * acked + rtt_of(acked) <= 100 * number; ++acked) {
      const weir_signal signal = ack(100 * acked + rtt_of(acked), acked);
      ASSERT_TRUE(!signal.has_new_rtt || signal.rtt_ns == rtt_of(acked));
      ASSERT_TRUE(!signal.ends_round || signal.has_new_rtt);
      samples += signal.has_new_rtt;
      rounds += signal.ends_round;
    }
    send(100 * number, number);
  }
  EXPECT_EQ(rounds, 6);  // each twice as long as the last: 10 + 20 + ... + 320 us
  EXPECT_GT(samples, 6 * rounds);
}

TEST_F(SenderTest, APacketSentAgainAfterATimeoutIsNotTimed) {
  send(0, 0);
  send(1'000'000, 0);
  EXPECT_EQ(count(WEIR_ON_TIMEOUT), 1);
  EXPECT_FALSE(ack(1'000'100, 0).has_new_rtt);  // of the first copy, perhaps
  send(2'000'000, 1);
  EXPECT_EQ(ack(2'009'000, 1).rtt_ns, 9000);
}

TEST_F(SenderTest, AfterANakTheSecondCopyIsTimedAndNoTimeoutIsReported) {
  for (const uint64_t number : {0, 1, 2}) send(2000 * number, number);
  const weir_signal nak = ack(12'000, 1, true);
  EXPECT_EQ(nak.event, WEIR_ON_NAK);
  EXPECT_EQ(nak.newly_acked, 1);
  EXPECT_FALSE(nak.has_new_rtt);
  send(13'000, 1);
  EXPECT_EQ(ack(20'000, 1).rtt_ns, 7000);
  EXPECT_EQ(count(WEIR_ON_TIMEOUT), 0);
  EXPECT_EQ(heard.back().sent_packets, 3);
}

TEST_F(SenderTest, CountsGoOnWhereThePsnWrapsAndAnOldAckIsIgnored) {
  send(0, 0);
  sender.next = sender.sent_end = sender.acked_end = WEIR_PSN_MASK;
  for (const uint64_t step : {0, 1, 2}) send(1000, WEIR_PSN_MASK + step);
  EXPECT_EQ(ack(9000, WEIR_PSN_MASK + 2).newly_acked, 3);
  EXPECT_EQ(ack(9100, WEIR_PSN_MASK).now_ns, 9000);
  EXPECT_EQ(heard.back().acked_packets, WEIR_PSN_MASK + 3);
}

TEST_F(SenderTest, AnAnswerIsKeptWithinWhatThePacerCanDo) {
  answer = [](weir_pace& pace) { pace = {0, ~0ULL, 0}; };
  send(5000, 0);
  EXPECT_EQ(sender.call.pace.rate_bps, WEIR_LEAST_RATE_BPS);
  EXPECT_EQ(sender.call.pace.window_bytes, WEIR_LARGEST_WINDOW_BYTES);
  EXPECT_EQ(sender.call.pace.review_ns, 6000);
  answer = [](weir_pace& pace) { pace.rate_bps = ~0ULL; };
  send(5500, 1);
  EXPECT_EQ(sender.call.pace.rate_bps, sender.setup.line_rate_bps);
  EXPECT_EQ(weir_sender_pace(&sender, {7'000'000}).rate_bps, 7'000'000);
  send(7000, 2);
  send(8000, 3);
  EXPECT_EQ(count(WEIR_ON_TIMER), 1);
}

TEST_F(SenderTest, TelemetryGivesDifferencesAcrossAWrapOfItsClocks) {
  const auto report = [](uint64_t now_ns, uint64_t busy_ns) {
    weir_trailer trailer{};
    for (uint64_t hop = 0; hop < 7; ++hop) weir_add_hop(&trailer, now_ns, busy_ns, hop * 400'000);
    return trailer;
  };
  send(0, 0);
  send(1, 1);
  EXPECT_EQ(ack(10, 0, false, report(0xffff00, 0xfffff0)).hops[0].elapsed_ns, 0);
  const weir_signal signal = ack(20, 1, false, report(0xffff00 + 1000, 0xfffff0 + 600));
  ASSERT_EQ(signal.hop_count, 5);
  EXPECT_EQ(signal.hops[1].elapsed_ns, 1000);
  EXPECT_EQ(signal.hops[1].busy_ns, 600);
  EXPECT_EQ(signal.hops[1].queue_ns, 400'000);
  EXPECT_EQ(signal.hops[4].queue_ns, 0xffff * 16);
}

weir_sender_setup setup_under(const Overrides& overrides) {
  const Scenario scenario = scenario_of(kOneFlow, overrides);
  return SenderSetups(scenario).of(TrafficPlan(scenario).queue_pairs[0]);
}

TEST(SenderSetup, TheBaseRoundTripIsThatOfThePath) {
  const weir_sender_setup setup =
      setup_under({"policy.classes.training.cc=hpcc", "topology={kind: fat-tree, k: 4}",
                   "workloads.one.flows.0.src=h15"});
  EXPECT_EQ(setup.switches, 5);
  EXPECT_EQ(setup.wire_bytes, 4096 + 82 + 42);
  EXPECT_EQ(setup.base_rtt_ns, 12 * 1000 + 6 * (4220 + 128) * 8 / 100);
}

TEST(SwiftTarget, MatchesItsFormulaInFloatingPoint) {
  const weir_swift_params params = setup_under({"policy.classes.training.cc=swift"}).params.swift;
  const double alpha = 100e3 / (1 / std::sqrt(0.1) - 0.1);
  for (double window = 0.001; window < 50'000; window *= 1.3) {
    const double scaling = std::clamp(alpha / std::sqrt(window) - alpha / 10, 0.0, 100e3);
    EXPECT_NEAR(weir_swift_target_ns(&params, 3, window * WEIR_ONE), 20e3 + 3 * 3053 + scaling, 20);
    EXPECT_NEAR(weir_swift_root(window * WEIR_ONE) / std::sqrt(window) / WEIR_ONE, 1, 0.01);
  }
}

TEST(TimelyRate, MatchesItsRulesInFloatingPoint) {
  const weir_timely_params params =
      setup_under({"policy.classes.training.cc=timely"}).params.timely;
  weir_timely_state state{};
  weir_pace pace{};
  double last = 300e3;
  double mean = 0;
  int falls = 0;
  std::set<std::string> rules;
  for (int round = 0; round < 400; ++round) {
    const double rtt = std::round(300e3 + 280e3 * std::sin(round / 40.0));
    mean = 0.125 * mean + 0.875 * (rtt - last);
    falls = rtt < last ? falls + 1 : 0;
    last = rtt;
    const auto [rule, expected] = rtt < 50e3 ? std::pair("low", 50.1e9)
                                  : rtt > 500e3
                                      ? std::pair("high", 50e9 * (1 - 0.8 * (1 - 500e3 / rtt)))
                                  : mean <= 0 ? std::pair("falling", falls >= 5 ? 50.5e9 : 50.1e9)
                                              : std::pair("rising", 50e9 * (1 - 0.8 * mean / 20e3));
    pace.rate_bps = 50e9;
    const weir_signal signal{.event = WEIR_ON_ACK,
                             .now_ns = (round + 1) * 1'000'000ULL,
                             .rtt_ns = static_cast<uint64_t>(rtt),
                             .has_new_rtt = 1,
                             .ends_round = 1};
    weir_timely_control(&state, &params, &signal, &pace);
    ASSERT_NEAR(pace.rate_bps, expected, 5e6) << rule;
    rules.insert(rule);
  }
  EXPECT_EQ(rules.size(), 4);
}

}  // namespace
}  // namespace weir::test
