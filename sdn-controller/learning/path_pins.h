#pragma once

#include <map>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/link_state.h"
#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// Pins a job's flows to paths that do not collide, as one change that can be kept or taken back.
// sFlow shows only a few packets of a flow in each round, so it remembers flows over many.
class PathPins {
 public:
  explicit PathPins(const FabricView& view) : view_(view), links_(view.topology()) {}

  // Also releases the pins of flows that have long been gone.
  void observe(const Telemetry& telemetry, Plan& plan);
  // What it has put on trial, and why; nothing if no link is wanted beyond its rate, or no move
  // would help.
  std::optional<std::string> try_better(Plan& plan);
  // Whether sFlow has since seen the flows on their new paths.
  bool have_flows_moved() const;
  void keep();
  void take_back(const std::string& reason, Plan& plan);
  // For a new job. Pins stay until their flows have been gone for long.
  void forget_weights();

 private:
  struct Flow {
    FlowSample seen;
    double weight = 0;  // its bytes, with older ones counting for less
    Time last_seen{};
    Path pinned{};
    Path on_trial{};
  };

  std::vector<Flow*> heavy_flows();
  static void release(const Flow& flow, const Path& from, const std::string& reason, Plan& plan);

  const FabricView& view_;
  LinkState links_;
  std::map<QpId, Flow> flows_;
  Time now_;
  Time changed_at_;
  bool is_any_switch_silent_ = false;
};

}  // namespace weir::sdn
