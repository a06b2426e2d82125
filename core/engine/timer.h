#pragma once

#include "weir/core/engine/scheduler.h"

namespace weir {

// Calls `owner.on_timer(now)` at the earliest time asked for since it last did. The owner then
// works out what is due and asks again, so a deadline that moves later costs no event.
template <class Owner>
class Timer final : Event {
 public:
  Timer(Scheduler& scheduler, Owner& owner) : scheduler_(scheduler), owner_(owner) {}

  void expire_by(Time at) {
    if (at >= due_) return;
    due_ = at;
    scheduler_.schedule(at, *this);
  }

 private:
  void fire(Time now) override {
    if (now != due_) return;
    due_ = kNever;
    owner_.on_timer(now);
  }

  Scheduler& scheduler_;
  Owner& owner_;
  Time due_ = kNever;
};

}  // namespace weir
