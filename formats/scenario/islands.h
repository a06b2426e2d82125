#pragma once

#include <vector>

#include "weir/core/topology/topology.h"

namespace weir::formats {

// The sets of switches that reach each other. Hosts do not forward, so they join none.
class Islands {
 public:
  // The topology must outlive it.
  explicit Islands(const Topology& topology);

  // One switch of the island that this switch is in.
  NodeId of(NodeId node) const { return islands_[node]; }
  NodeId of_nic(PortId nic) const { return of(topology_.neighbour(nic)); }
  // Whether the NICs in one place of every host lead to the same island, and each island has some.
  // A connection joins such NICs, so planes need not meet.
  bool are_planes() const;

 private:
  const Topology& topology_;
  std::vector<NodeId> islands_;  // by node
};

}  // namespace weir::formats
