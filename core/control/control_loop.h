#pragma once

#include <deque>
#include <vector>

#include "weir/core/control/telemetry.h"
#include "weir/core/fabric/fabric.h"

namespace weir {

// The way to the controller: a function call in simulation, and sockets and OVSDB in the lab.
class ControlPlane : Pinned {
 public:
  virtual ~ControlPlane() = default;
  virtual std::vector<Decision> decide(const Telemetry& telemetry, Fabric& fabric) = 0;
  // Puts what `decide` returned into effect. False if the controller was lost meanwhile.
  virtual bool apply(Time now, const std::vector<Decision>& decisions, Fabric& fabric) = 0;
  virtual void links_changed(std::span<const PortId> link_ends, bool up) = 0;
};

// Samples the switches every interval, and lets each round's decisions act after the delay. Both
// backends use it, so the controller's timing is the same in each.
class ControlLoop : Pinned {
 public:
  ControlLoop(const Scenario& scenario, Fabric& fabric, Scheduler& scheduler, ControlPlane& plane);

  void start();
  void ring(Time now);

  const std::vector<Decision>& applied() const { return applied_; }
  uint64_t rounds() const { return rounds_; }

 private:
  struct Watched {
    PortId port;
    ClassId traffic_class;
    QueueSample totals;  // as last read
  };

  void sample(Time now);
  QueueSample read(Time now, Watched& watched);

  const Policy& policy_;
  Fabric& fabric_;
  ControlPlane& plane_;
  const Scheduler& scheduler_;
  Alarm<ControlLoop> alarm_;
  std::vector<Watched> watched_;
  Time next_sample_;
  uint64_t rounds_ = 0;
  uint64_t packets_at_last_sample_ = 0;
  Telemetry telemetry_;
  std::deque<std::pair<Time, std::vector<Decision>>> under_way_;
  std::vector<Decision> applied_;
};

}  // namespace weir
