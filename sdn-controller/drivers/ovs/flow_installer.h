#pragma once

#include "weir/core/telemetry/plan.h"
#include "weir/sdn-controller/drivers/ovs/flow_tables.h"

namespace weir::sdn {

// Keeps the bridges' flow tables as they should be. It reads them before each change, and so holds
// nothing that a restart would lose. Every call throws RunError if a bridge does not take its
// rules.
class FlowInstaller {
 public:
  FlowInstaller(std::filesystem::path run_folder, const Topology& topology)
      : run_folder_(std::move(run_folder)), topology_(topology) {}

  void route(const Routes& routes);
  // Last switch first, so that no packet reaches one that has no rule for it yet.
  void move(const FlowChange& change);
  // At one switch. With no `egress`, the flow goes by its hash again.
  void pin(NodeId node, const FlowSample& flow, std::optional<PortId> egress);
  Routing& routing() { return *routing_; }

 private:
  template <class Wanted>
  void rewrite(NodeId node, const Wanted& wanted_given);

  std::filesystem::path run_folder_;
  const Topology& topology_;
  std::optional<Routing> routing_{topology_};
};

}  // namespace weir::sdn
