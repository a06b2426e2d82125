#pragma once

#include "weir/core/control/control_loop.h"
#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sim {

// The tuner, called directly where the lab has a socket and OVSDB.
class DirectControl final : public ControlPlane {
 public:
  explicit DirectControl(const Scenario& scenario)
      : policy_(scenario.policy), tuner_(sdn::make_tuner(scenario.topology, scenario.policy)) {}

  std::vector<Decision> decide(const Telemetry& telemetry, Fabric& /*fabric*/) override {
    return tuner_->decide(telemetry);
  }

  bool apply(Time now, const std::vector<Decision>& decisions, Fabric& fabric) override {
    for (const Decision& decision : decisions) {
      fabric.switch_port(decision.port)
          .set_thresholds(now, policy_.classes[decision.traffic_class].priority, decision.after);
    }
    return true;
  }

  // Simulated switches forward by the model's own routing, which knows already.
  void links_changed(std::span<const PortId> /*link_ends*/, bool /*up*/) override {}

 private:
  const Policy& policy_;
  std::unique_ptr<sdn::Tuner> tuner_;
};

}  // namespace weir::sim
