#include "weir/core/engine/scheduler.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "weir/core/random.h"

namespace weir {
namespace {

// Sends numbered packets at random delays, and checks each arrival against an ordered map.
class Checker final : PacketSink {
 public:
  explicit Checker(uint64_t seed) : draws_(seed, Draw::loss, 0) {}

  void send(Time now) {
    constexpr std::array<uint64_t, 6> kLongestDelays{1,         700,       5000,
                                                     1'000'000, 4'300'000, 90'000'000};
    const Time at = now + Time(static_cast<int64_t>(
                              draws_.below(kLongestDelays[draws_.below(kLongestDelays.size())])));
    expected.emplace(at, sent_);
    scheduler.deliver(at, *this, {.handle = sent_++});
  }

  Scheduler scheduler;
  std::multimap<Time, uint32_t> expected;  // equal times keep their order

 private:
  void arrive(Time now, const Packet& packet) override {
    RC_ASSERT(expected.begin()->first.count() == now.count());
    RC_ASSERT(expected.begin()->second == packet.handle);
    expected.erase(expected.begin());
    for (uint64_t more = draws_.below(3); more > 0 && sent_ < 3000; --more) send(now);
  }

  RandomStream draws_;
  uint32_t sent_ = 0;
};

RC_GTEST_PROP(Scheduler, KeepsTheOrderOfTimeAndThenOfScheduling,
              (uint64_t seed, bool looks_ahead)) {
  Checker checker(seed);
  if (looks_ahead) checker.scheduler.look_ahead();
  // Calls from outside come between runs, when the wheel may have turned past them.
  for (Time now; now < 20_us; now += 1_us) {
    for (int i = 0; i < 10; ++i) checker.send(now);
    checker.scheduler.run_until(now + 1_us);
  }
  checker.scheduler.run_until(kNever);
  RC_ASSERT(checker.expected.empty());
}

}  // namespace
}  // namespace weir
