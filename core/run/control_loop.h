#pragma once

#include <deque>
#include <optional>
#include <span>

#include "weir/core/telemetry/control_log.h"
#include "weir/core/telemetry/incident_log.h"
#include "weir/core/telemetry/sampler.h"
#include "weir/core/telemetry/switch_telemetry.h"
#include "weir/core/telemetry/telemetry_channel.h"

namespace weir {

// The way to the controller: a function call in simulation, and sockets and OVSDB in the lab.
class ControlPlane : Immovable {
 public:
  virtual ~ControlPlane() = default;
  // Before each sample, idle fabric or not.
  virtual void tend(Time /*now*/, Fabric& /*fabric*/) {}
  // For switches that keep their counters where a controller reads them by itself.
  virtual void publish(const FabricReading& /*reading*/) {}
  // Nothing if the controller cannot be reached.
  virtual std::optional<Plan> decide(const Telemetry& telemetry) = 0;
  // Writes to the switches and NICs what `decide` returned, and marks the changes that were lost.
  virtual void apply(Time now, Plan& plan, Fabric& fabric) = 0;
  virtual void links_changed(std::span<const PortId> link_ends, bool up) = 0;
  // For switches that do not forward by the model's routes.
  virtual void loop_changed(const Fault& /*loop*/, bool /*begins*/) {}
};

// Samples the fabric every interval, and lets each round's plan act after the delay. Both backends
// use it, so the controller's timing is the same in each. While the fabric is idle it rests, and so
// does the watchdog, so that idle time costs nothing.
class ControlLoop : Immovable {
 public:
  ControlLoop(const Scenario& scenario, Fabric& fabric, Watchdog& watchdog, Engine& engine,
              ControlPlane& plane);

  void start();
  void on_timer(Time now);
  // Before anything that may end the fabric's idleness.
  void wake(Time now) {
    if (is_resting_) end_rest(now);
  }
  // A queue pair has become active.
  void watch(Time at, QpId qp) {
    wake(at);
    sampler_.watch(qp);
  }
  // While it is, it must hear of that at once.
  bool is_resting() const { return is_resting_; }
  // For a fabric that has traffic or faults of which the run is not told.
  void never_rest() { may_rest_ = false; }
  // Adds the rounds that a rest has left out before `now` to the log's count.
  void count_rested_rounds(Time now);
  // Each fault, before it begins.
  void expect(const Fault& fault);
  void forget(const Fault& fault);
  // A program has connected this queue pair anew.
  void forget(QpId qp);
  // The controller is a new one, which knows nothing of the last one's plans and limits, and may
  // have another interval.
  void forget_plans(Time now);

  const ControlLog& log() const { return log_; }
  // Empty unless the telemetry is the switches'.
  std::vector<FabricReading> recording() const;
  void only_count_changes() { log_.keeps_changes = false; }
  // With what has happened since the last sample.
  std::vector<Incident> incidents(Time end);

 private:
  void run_round(Time now);
  const Telemetry& sample(Time now);
  void log_changes(Plan plan);
  bool can_rest(Time now) const;
  void end_rest(Time now);
  void carry_out(Time now, Plan& plan);
  void order(Time now, QpId qp, Rate limit, Rate resume);
  void lift_limits(Time now, bool of_active_flows);

  const ControllerSettings& settings_;
  std::span<const Fault> faults_;
  Fabric& fabric_;
  Watchdog& watchdog_;
  ControlPlane& plane_;
  Timer<ControlLoop> timer_;
  Sampler sampler_;
  TelemetryChannel channel_;
  std::optional<SwitchTelemetry> switches_;  // in place of those two
  IncidentLog incidents_;
  ControlLog log_;
  Time next_sample_;
  Time last_sample_;
  bool was_idle_ = true;
  bool may_rest_ = true;
  bool is_resting_ = false;
  std::deque<std::pair<Time, Plan>> under_way_;
  FlowLimits limits_;
};

}  // namespace weir
