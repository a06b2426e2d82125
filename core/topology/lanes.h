// Which hops of a lossless route need the second lane, so that no buffers wait in a circle.
#pragma once

#include "weir/core/config/switching.h"
#include "weir/core/topology/topology.h"

namespace weir {

bool needs_second_lane(const Topology& topology, LoadBalancing balancing);

// Both are ports of one switch.
bool takes_second_lane(const Topology& topology, PortId ingress, bool came_on_it, PortId egress);

}  // namespace weir
