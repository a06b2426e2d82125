#pragma once

#include <deque>

#include "weir/core/run/control_loop.h"

namespace weir {

// Starts and ends a scenario's faults, each at its time.
class FaultInjector : Immovable {
 public:
  FaultInjector(const Scenario& scenario, Fabric& fabric, Scheduler& scheduler, ControlPlane& plane,
                ControlLoop& control);

  void start();
  void on_timer(Time now);
  // One more, which has yet to begin and must last until is_done_with() it. After this or lift(),
  // call start().
  void add(const Fault& fault);
  // Ends now one that is in force, or takes back one that has yet to begin.
  void lift(Time now, Fault& fault);
  // Whether it has ended, and nothing here or in the fabric refers to it any more.
  bool is_done_with(const Fault& fault) const;

  // Whether a fault in force is yet to end, or routes to change, which could set a stalled run
  // going again.
  bool may_yet_help(Time now) const;
  // These two are of what begins or ends a fault, or changes routes for one.
  Time next_action() const { return coming_.empty() ? kNever : coming_.front().at; }
  size_t actions_left() const { return coming_.size(); }
  // When the first fault that has not begun would have.
  std::optional<Time> first_missed() const;

 private:
  struct Action {
    Time at;
    const Fault* fault;
    bool begins;
    bool reroutes;
  };

  void apply(Time now, const Fault& fault, bool begins, PortId port);
  void plan(Time at, const Fault& fault, bool begins);

  Fabric& fabric_;
  ControlPlane& plane_;
  ControlLoop& control_;
  Timer<FaultInjector> timer_;
  std::deque<Action> coming_;
};

}  // namespace weir
