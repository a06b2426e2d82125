#pragma once

#include <memory>

#include "weir/core/immovable.h"
#include "weir/sdn-controller/guards/flow_guard.h"
#include "weir/sdn-controller/guards/monitor.h"
#include "weir/sdn-controller/guards/threshold_guard.h"
#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// One round of control, the same in every backend: the policy's tuner and levers propose, and the
// guards decide. All that it must know of the switches is in each sample, so a new one can take
// over a running fabric.
class Planner : Immovable {
 public:
  // The configuration must outlive it.
  explicit Planner(const FabricConfig& fabric);

  Plan decide(const Telemetry& telemetry);

  const FabricView& view() const { return view_; }
  const AlertTable& alerts() const { return alerts_; }

 private:
  const Telemetry& without_stale_samples(const Telemetry& telemetry);

  FabricView view_;
  AlertTable alerts_;
  Monitor monitor_;
  std::vector<std::unique_ptr<Tuner>> tuners_;
  std::optional<ThresholdGuard> threshold_guard_;
  std::optional<FlowGuard> flow_guard_;
  Telemetry fresh_;
};

}  // namespace weir::sdn
