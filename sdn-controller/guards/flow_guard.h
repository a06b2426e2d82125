#pragma once

#include <unordered_map>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/link_state.h"
#include "weir/sdn-controller/guards/alert_table.h"

namespace weir::sdn {

// Stands between every tuner and the flows' paths and paces.
class FlowGuard {
 public:
  FlowGuard(const FabricView& view, AlertTable& alerts)
      : view_(view), alerts_(alerts), links_(view.topology()) {}

  // Marks what may not be written, and drops what repeats itself.
  void review(const Telemetry& telemetry, std::vector<FlowChange>& changes);

 private:
  struct Written {
    Path path;
    Time at;
  };

  void read_back(const Telemetry& telemetry);
  bool review(const Telemetry& telemetry, FlowChange& change);
  std::optional<std::string> why_refused(const FlowChange& change);
  bool is_in_scope(const FlowChange& change) const;

  const FabricView& view_;
  AlertTable& alerts_;
  LinkState links_;
  std::unordered_map<QpId, Written> in_flight_;
  // The paths and limits that were proposed in vain in the last round, and in this one.
  std::map<QpId, std::pair<Path, Rate>> withheld_before_;
  std::map<QpId, std::pair<Path, Rate>> withheld_;
};

}  // namespace weir::sdn
