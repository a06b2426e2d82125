#pragma once

#include <deque>
#include <span>
#include <vector>

#include "weir/core/fluid/fluid_link.h"
#include "weir/core/fluid/wire_sizes.h"
#include "weir/core/nic/queue_pair.h"
#include "weir/core/topology/fabric_config.h"

namespace weir {

// The parts of a fabric that its packets and its fluid share.
struct FabricParts {
  const FabricConfig& config;
  std::span<const QueuePairSpec> specs;
  const QueuePairTable& queue_pairs;
  Routing& routing;
  std::span<const std::unique_ptr<Port>> ports;
  std::span<SwitchPort* const> switch_ports;
};

// Each flow's links, by the routes that its packets would take. Both are made when first needed.
class FluidRoutes : Immovable {
 public:
  FluidRoutes(const FabricParts& parts, const WireSizes& sizes);

  // Null if it has no way there and back, or if its packets would spread unevenly.
  const FluidRoute* of(QpId qp) { return known_[qp] != nullptr ? known_[qp] : work_out(qp); }
  // Those that were returned stay valid.
  void forget() { is_stale_ = true; }
  // True if any may have changed.
  bool refresh();
  uint8_t stages() const { return static_cast<uint8_t>(2 * top_tier_ + 1); }

 private:
  const FluidRoute* work_out(QpId qp);
  bool trace(QpId qp, FluidRoute& route);
  FluidLink* link_of(const std::vector<PortId>& ports);
  FluidLane& lane_of(FluidLink& link, Priority priority) const;

  FabricParts parts_;
  const WireSizes& sizes_;
  const Topology& topology_;
  std::vector<uint32_t> tiers_;  // by node: its distance from the nearest host
  uint32_t top_tier_ = 0;
  std::vector<FluidSwitch> switches_;  // by node
  std::deque<FluidLink> links_;
  std::vector<FluidLink*> link_by_port_;
  std::deque<FluidRoute> routes_;
  std::vector<const FluidRoute*> known_;  // by queue pair
  bool is_stale_ = false;
};

}  // namespace weir
