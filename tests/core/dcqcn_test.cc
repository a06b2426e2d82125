#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <utility>

#include "weir/core/config/policy.h"

namespace weir {
namespace {

constexpr double kLine = 100e9;

struct Sender {
  explicit Sender(DcqcnSettings settings = {})
      : params(rate_control_params({.dcqcn = settings}, 100_Gbps)) {}
  void cnp(uint64_t us) { weir_cc_on_cnp(&state, &params, us * 1000); }
  double rate(uint64_t us) {
    return static_cast<double>(weir_cc_on_timer(&state, &params, us * 1000).rate_bps);
  }

  weir_cc_params params;
  weir_cc_state state{};
};

// DCQCN with real numbers and timers that fire, a microsecond at a time.
class TickingReference {
 public:
  void tick(uint64_t us, bool cnp) {
    if (engaged_) {
      alpha_ = alpha_ * (1 - kGain) + (std::exchange(seen_, false) ? kGain : 0);
      if (us == increase_at_) increase(us);
      if ((us - first_) % 4 == 0 && std::exchange(cut_wanted_, false)) cut(us);
    }
    if (!cnp) return;
    seen_ = engaged_;
    if (!std::exchange(engaged_, true)) first_ = us;
    cut_wanted_ = true;
  }
  double rate() const { return rate_; }

 private:
  static constexpr double kGain = 5.0 / 1024;

  void increase(uint64_t us) {
    target_ = std::min(kLine, target_ + (rounds_ < 1 ? 0 : rounds_ == 1 ? 5e6 : 50e6));
    rate_ = (rate_ + target_) / 2;
    ++rounds_;
    increase_at_ = us + 300;
  }
  void cut(uint64_t us) {
    if (rounds_ > 0) target_ = rate_;
    rate_ = std::max(1e6, rate_ * (1 - alpha_ / 2));
    rounds_ = 0;
    increase_at_ = us + 300;
  }

  double rate_ = kLine, target_ = kLine, alpha_ = 1;
  bool engaged_ = false, seen_ = false, cut_wanted_ = false;
  uint64_t first_ = 0, increase_at_ = 0;
  int rounds_ = 0;
};

RC_GTEST_PROP(Dcqcn, CatchingUpLazilyGivesTheRatesOfTimersThatFire, ()) {
  const auto gaps = *rc::gen::container<std::vector<int>>(
      rc::gen::resize(100, rc::gen::oneOf(rc::gen::inRange(1, 12), rc::gen::inRange(1, 900),
                                          rc::gen::inRange(1, 9000))));
  Sender sender({.byte_counter = 0_B});
  TickingReference reference;
  uint64_t us = 0;
  for (const int gap : gaps) {
    for (int i = 1; i <= gap; ++i) reference.tick(++us, i == gap);
    sender.cnp(us);
    RC_ASSERT(std::abs(sender.rate(us) / reference.rate() - 1) < 0.002);
  }
}

TEST(Dcqcn, ThePapersFirstCutHalvesAndRecoveryClosesHalfTheGapEachPeriod) {
  Sender sender({.cut_period = Time(), .increase_period = 55_us, .fast_recovery_rounds = 5});
  sender.cnp(10);
  EXPECT_EQ(sender.rate(10), 50e9);
  EXPECT_EQ(sender.rate(64), 50e9);
  EXPECT_EQ(sender.rate(65), 75e9);
  EXPECT_EQ(sender.rate(120), 87.5e9);
  EXPECT_EQ(sender.rate(3'600'000'000), kLine);
}

TEST(Dcqcn, TheByteCounterRaisesTheRateWithoutTheTimer) {
  Sender sender({.cut_period = Time(), .byte_counter = 8_KB});
  sender.cnp(0);
  EXPECT_EQ(weir_cc_on_send(&sender.state, &sender.params, 1000, 4000).rate_bps, 50e9);
  EXPECT_EQ(weir_cc_on_send(&sender.state, &sender.params, 2000, 4000).rate_bps, 75e9);
}

TEST(Dcqcn, ARateAtTheFloorSaysWhenItWillRise) {
  Sender sender;
  for (uint64_t us = 0; us < 200; ++us) sender.cnp(us);
  const weir_pace pace = weir_cc_on_timer(&sender.state, &sender.params, 201'000);
  EXPECT_EQ(pace.rate_bps, 1e6);
  EXPECT_EQ(pace.review_ns, 500'000);
  EXPECT_GT(sender.rate(500), 50e9);
}

TEST(Dcqcn, CnpsKeepTheirLeastInterval) {
  Sender receiver;
  const auto answers = [&](uint64_t ns) {
    return weir_cc_on_mark(&receiver.state, &receiver.params, ns) != 0;
  };
  EXPECT_TRUE(answers(1000));
  EXPECT_FALSE(answers(4999));
  EXPECT_TRUE(answers(5000));
}

}  // namespace
}  // namespace weir
