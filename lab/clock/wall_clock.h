#pragma once

#include <chrono>
#include <functional>

#include "weir/core/engine/native_engine.h"
#include "weir/lab/clock/guest_feed.h"
#include "weir/lab/programs/programs.h"

namespace weir::lab {

// Runs the engine at a fixed fraction of real time, and feeds it what the hosts' programs send.
// Those cannot wait for it, so it measures how late it is.
class WallClock final : Event {
 public:
  struct Lateness {
    Time worst;
    uint64_t overruns = 0;  // times that it passed the tolerance
    Time first_overrun;
  };

  WallClock(Testbed& testbed, NativeEngine& events, Fabric& fabric, double slowdown);

  // It then answers them on each turn.
  void serve(Programs& programs) { programs_ = &programs; }
  // Until the engine is stopped. `tend` is called between events.
  void run(const std::function<void()>& tend);

  double slowdown() const { return slowdown_; }
  Time tolerance() const { return tolerance_; }
  const Lateness& lateness() const { return lateness_; }
  GuestFeed& guests() { return guests_; }
  // Why the run is not valid; empty if it is.
  std::string failure() const;

 private:
  using Clock = std::chrono::steady_clock;

  Time now() const;
  Clock::duration wall_time_of(Time span) const;
  void fire(Time now) override;
  void sleep(bool is_busy);

  Testbed& testbed_;
  NativeEngine& events_;

  double slowdown_;
  Time tolerance_;
  GuestFeed guests_;
  Programs* programs_ = nullptr;
  Clock::time_point origin_;
  Lateness lateness_;
};

}  // namespace weir::lab
