#pragma once

#include <vector>

#include "weir/core/topology/topology.h"

namespace weir {

// All the nodes, in an order that keeps neighbours close: the hosts in their own, and each switch
// in the middle of the nodes below it. To cut it into runs then cuts few links.
std::vector<NodeId> in_order_of_locality(const Topology& topology);

}  // namespace weir
