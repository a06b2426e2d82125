#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <utility>

#include "weir/core/engine/native_engine.h"
#include "weir/core/link/pfc.h"
#include "weir/core/switch/egress_queue.h"
#include "weir/core/switch/marking.h"
#include "weir/core/switch/shared_buffer.h"

namespace weir {
namespace {

TEST(SharedBuffer, SaturatedIngressesSettleAtTheirDynamicShare) {
  constexpr BufferLimit kLimit{.alpha = 0.125};
  for (const int count : {1, 4, 16}) {
    SharedBuffer buffer(32_MB);
    std::vector<IngressAccount> accounts(count, {.headroom_size = 40_KB});
    while (!buffer.should_pause(accounts[0], kLimit)) {
      for (IngressAccount& account : accounts) ASSERT_TRUE(buffer.admit(account, 1_KB, kLimit));
    }
    const double expected = kLimit.alpha * 32e6 / (1 + count * kLimit.alpha);
    EXPECT_NEAR((accounts[0].held - kIngressReserve).count(), expected, 2000);
  }
}

TEST(SharedBuffer, HeadroomTakesTheOverflowAndIsGivenBackFirst) {
  SharedBuffer buffer(100_KB);
  const BufferLimit limit{.alpha = 1, .resume_gap = 2_KB};
  IngressAccount account{.headroom_size = 3_KB};
  while (account.in_headroom < 3_KB) ASSERT_TRUE(buffer.admit(account, 1_KB, limit));
  EXPECT_FALSE(buffer.admit(account, 1_KB, limit));
  const Bytes held = account.held;
  buffer.release(account, 3_KB);
  EXPECT_EQ(account.held, held);
  EXPECT_FALSE(buffer.may_resume(account, limit));
  buffer.release(account, 2_KB);
  EXPECT_TRUE(buffer.may_resume(account, limit));
}

RC_GTEST_PROP(SharedBuffer, ThePoolNeverOverflowsAndEndsEmpty, ()) {
  const double alpha = *rc::gen::element(0.125, 1.0, 128.0);
  SharedBuffer buffer(50_KB);
  std::array<IngressAccount, 3> accounts{};
  std::vector<std::pair<int, Bytes>> held;
  for (int i = 0; i < 100; ++i) {
    const int port = *rc::gen::inRange(0, 3);
    const Bytes size(*rc::gen::resize(100, rc::gen::inRange(64, 4200)));
    accounts[port].headroom_size = 9_KB;
    if (buffer.admit(accounts[port], size, {alpha})) held.emplace_back(port, size);
    RC_ASSERT(buffer.used_share() <= 1);
  }
  for (const auto& [port, size] : held) buffer.release(accounts[port], size);
  RC_ASSERT(buffer.used_share() == 0);
}

TEST(EgressQueue, MarksByTheRedCurve) {
  const Thresholds ecn{.kmin = 100_KB, .kmax = 400_KB, .pmax = 0.2};
  RandomStream draws(1, Draw::marking, 0);
  const auto marked_share = [&](int depth_kb, Ecn field) {
    EgressQueue queue;
    for (int i = 0; i < depth_kb; ++i) queue.push(Time(), {.frame_bytes = 1000}, nullptr);
    for (int i = 0; i < 20'000; ++i) {
      Packet packet{.ecn = field};
      queue.mark(packet, ecn, [&] { return red_marks(queue.marking_depth(), ecn, draws); });
    }
    return static_cast<double>(queue.marks()) / 20'000.0;
  };
  EXPECT_EQ(marked_share(100, Ecn::capable), 0);
  EXPECT_NEAR(marked_share(250, Ecn::capable), 0.1, 0.01);
  EXPECT_NEAR(marked_share(400, Ecn::capable), 0.2, 0.01);
  EXPECT_EQ(marked_share(401, Ecn::capable), 1);
  EXPECT_EQ(marked_share(401, Ecn::not_capable), 0);
}

struct RecordingGate : Gate {
  void set_blocked(Time now, PriorityMask mask) override {
    if (std::exchange(blocked, mask) != mask) changed_at = now;
  }
  void request_control_frame(Time now) override { requests.push_back(now); }

  PriorityMask blocked = 0;
  Time changed_at;
  std::vector<Time> requests;
};

class PfcTest : public ::testing::Test {
 protected:
  // 65,535 quanta of 512 bits at 100 Gb/s.
  static constexpr Time kLongestPause{335'539'200};

  NativeEngine loop;
  RecordingGate near_gate, far_gate;
  Pfc near{loop.coordinator(), near_gate, 100_Gbps};
  Pfc far{loop.coordinator(), far_gate, 100_Gbps};
};

TEST_F(PfcTest, APauseRunsOutAndIsRefreshedAtHalfTime) {
  near.set_congested(Time(), 7, true);
  far.receive(Time(), near.take_frame(Time()));
  EXPECT_EQ(far_gate.blocked, 0x80);
  loop.run_until(kNever);
  EXPECT_EQ(near_gate.requests.back(), kLongestPause / 2);
  EXPECT_EQ(far_gate.blocked, 0);
  EXPECT_EQ(far_gate.changed_at, kLongestPause);
  EXPECT_EQ(far.counters(1_s, 7).paused, kLongestPause);
}

TEST_F(PfcTest, AResumeOpensOnlyItsOwnPriority) {
  near.set_congested(Time(), 3, true);
  near.set_congested(Time(), 4, true);
  far.receive(Time(), near.take_frame(Time()));
  near.set_congested(10_us, 3, false);
  far.receive(10_us, near.take_frame(10_us));
  EXPECT_EQ(far_gate.blocked, 0x10);
  EXPECT_EQ(far.counters(50_us, 3).paused, 10_us);
  EXPECT_EQ(far.counters(50_us, 4).paused, 50_us);
  EXPECT_EQ(near.counters(50_us, 3).pausing, 10_us);
}

}  // namespace
}  // namespace weir
