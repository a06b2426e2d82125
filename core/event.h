// The model has no clock. A backend calls it back, and gives the time as an argument.
#pragma once

#include "weir/core/units.h"

namespace weir {

// A base for objects that others point at, and that therefore never move.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

class Event : Pinned {
 public:
  virtual ~Event() = default;
  virtual void fire(Time now) = 0;
};

class Scheduler : Pinned {
 public:
  virtual ~Scheduler() = default;
  // Events of one instant fire in the order in which they were scheduled; backends agree because
  // of it. An event may be pending several times, and is never cancelled.
  virtual void schedule(Time at, Event& event) = 0;
  // No event fires after the present one.
  virtual void stop() = 0;
};

// Calls `owner.ring(now)` at the earliest time asked for since it last rang. The owner then works
// out what is due and asks again, so a deadline that moves later costs no event.
template <class Owner>
class Alarm final : Event {
 public:
  Alarm(Scheduler& scheduler, Owner& owner) : scheduler_(scheduler), owner_(owner) {}

  void ring_by(Time at) {
    if (at >= due_) return;
    due_ = at;
    scheduler_.schedule(at, *this);
  }

 private:
  void fire(Time now) override {
    if (now != due_) return;
    due_ = kNever;
    owner_.ring(now);
  }

  Scheduler& scheduler_;
  Owner& owner_;
  Time due_ = kNever;
};

}  // namespace weir
