#include <algorithm>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {

// Reduce-scatter within each group, all-reduce each shard across the groups, and all-gather within.
Frontier hierarchical_all_reduce(const Operation& operation) {
  const auto& [communicator, group, data, ready, local, shares] = operation;
  const Frontier scattered = in_subgroups(operation, local, 1, ring_reduce_scatter);
  const Frontier reduced = in_subgroups(
      {communicator, group, {data.offset, std::max(1_B, data.size / local)}, scattered},
      group.size() / local, local, ring_all_reduce, true);
  return in_subgroups({communicator, group, data, reduced}, local, 1, ring_all_gather);
}

}  // namespace weir
