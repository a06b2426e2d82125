#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "weir/core/engine/scheduler.h"

namespace weir {

// What runs the nodes. Beside them is the coordinator, for what concerns the whole fabric: faults,
// the controller, and barriers. It runs only while no node does, so it may call into any of them.
//
// Every engine keeps this order within an instant, and repeats it until nothing is left: the
// coordinator's events; every node's events; and the nodes' reports, by node.
class Engine : Immovable {
 public:
  // The earliest time from `now` on at which a report may come that acts on the nodes.
  using Horizon = std::function<Time(Time now)>;

  Engine();
  virtual ~Engine() = default;

  // Before the first event. Nodes that exchange many packets should be added close together.
  Scheduler& add_node(uint32_t ports);
  Scheduler& coordinator() { return coordinator_; }
  // No packet reaches another node sooner.
  Time lookahead() const { return lookahead_; }
  void limit_lookahead(Time delay);
  void set_horizon(Horizon horizon) { horizon_ = std::move(horizon); }
  // Each time that some thread sets `is_due`, the engine clears it and calls `visit` between two
  // events. That may read any node, or stop the engine; anything else would make a run depend on
  // the wall clock.
  void visit_when(std::atomic<bool>& is_due, std::function<void(Time now)> visit);

  // The coordinator's time, and that of a call from outside.
  virtual Time now() const = 0;
  // No event fires after the present one. It is not for nodes to call.
  void stop() { is_stopped_ = true; }
  bool is_stopped() const { return is_stopped_; }
  uint64_t arrivals() const;

 protected:
  // After any node has run, or has been called from outside: passes on what they have sent.
  void settle();
  // Once all nodes have run their events of `now`, or before any has: handles their reports and the
  // coordinator's events, and settles.
  void coordinate(Time now);
  // While no node runs, and no report waits.
  void visit_if_due() {
    if (is_visit_due_ == nullptr || !is_visit_due_->load(std::memory_order_relaxed) || is_stopped_)
      return;
    *is_visit_due_ = false;
    visit_(now());
  }

  // A node's next event may have changed. The coordinator is not among them.
  virtual void reschedule(Scheduler& node) = 0;
  // A node or the coordinator is called while it is not running, and settle() is yet to hear of it.
  virtual void on_outside_call() {}

  std::deque<Scheduler> nodes_;
  CellPool cells_;
  Worker main_worker_{cells_};
  Horizon horizon_ = [](Time /*now*/) { return kNever; };

 private:
  friend Scheduler;

  Worker& touch(Scheduler& node);

  Scheduler coordinator_;
  Time lookahead_ = 10_us;  // more would gain nothing, and delays the news of a failure
  bool is_stopped_ = false;
  std::vector<NodeIndex> touched_;
  std::vector<bool> is_touched_;
  std::vector<Report> reports_;
  std::atomic<bool>* is_visit_due_ = nullptr;
  std::function<void(Time now)> visit_;
};

}  // namespace weir
