#pragma once

#include <queue>
#include <tuple>
#include <vector>

#include "weir/core/event.h"
#include "weir/os/wait.h"

namespace weir::lab {

// The lockstep clock. An event that needs OVS, a host or the controller waits for it, and so
// virtual time does too: results do not depend on the machine's speed or load.
class EventLoop final : public Scheduler {
 public:
  void schedule(Time at, Event& event) override { pending_.push({at, scheduled_++, &event}); }
  void stop() override { stopped_ = true; }

  void run() {
    while (!stopped_ && !pending_.empty()) {
      os::throw_if_interrupted();
      const Entry next = pending_.top();
      pending_.pop();
      now_ = next.at;
      next.event->fire(now_);
    }
  }

  Time now() const { return now_; }

 private:
  struct Entry {
    Time at;
    uint64_t order;
    Event* event;
    bool operator>(const Entry& other) const {
      return std::tie(at, order) > std::tie(other.at, other.order);
    }
  };

  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> pending_;
  uint64_t scheduled_ = 0;
  Time now_;
  bool stopped_ = false;
};

}  // namespace weir::lab
