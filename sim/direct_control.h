#pragma once

#include "weir/core/run/control_loop.h"
#include "weir/sdn-controller/planner.h"

namespace weir::sim {

// The planner, called directly where the lab has a socket and OVSDB.
class DirectControl final : public ControlPlane {
 public:
  explicit DirectControl(const Scenario& scenario) : planner_(scenario) {}

  std::optional<Plan> decide(const Telemetry& telemetry) override {
    return planner_.decide(telemetry);
  }

  void apply(Time now, Plan& plan, Fabric& fabric) override {
    for (const ThresholdChange& change : plan.thresholds) {
      if (change.outcome != Outcome::applied) continue;
      fabric.switch_port(change.seen.port)
          .set_thresholds(now, planner_.view().class_of(change.seen).priority, change.after);
    }
    for (const NicChange& change : plan.nics) {
      if (change.outcome == Outcome::applied) fabric.tune(change.host, change.after);
    }
  }

  // Simulated switches forward by the model's own routing, which knows already.
  void links_changed(std::span<const PortId> /*link_ends*/, bool /*up*/) override {}

 private:
  sdn::Planner planner_;
};

}  // namespace weir::sim
