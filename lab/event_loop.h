#pragma once

#include "weir/core/event_queue.h"
#include "weir/os/wait.h"

namespace weir::lab {

// The lockstep clock. An event that needs OVS, a host or the controller waits for it, and so
// virtual time does too: results do not depend on the machine's speed or load.
class EventLoop final : public Scheduler {
 public:
  void schedule(Time at, Event& event) override { pending_.push(at, event); }
  void stop() override { stopped_ = true; }

  void run() {
    while (!stopped_ && pending_.next_time() != kNever) {
      os::throw_if_interrupted();
      now_ = pending_.next_time();
      pending_.pop().fire(now_);
    }
  }

  Time now() const { return now_; }

 private:
  EventQueue pending_;
  Time now_;
  bool stopped_ = false;
};

}  // namespace weir::lab
