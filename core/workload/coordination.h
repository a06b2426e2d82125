#pragma once

#include <span>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/topology/topology.h"
#include "weir/core/workload/graph.h"

namespace weir {

// For each step of a sealed graph, whether a step at another host may start at the instant when it
// is done. No packet tells that host, so the coordinator must. If any entry is such a step, then
// all entries and exits are, and the coordinator runs the scripts.
std::vector<bool> find_coordinated_steps(const WorkloadGraph& graph,
                                         std::span<const QueuePairSpec> queue_pairs,
                                         const Topology& topology);

}  // namespace weir
