#include "weir/core/workload/collectives/algorithms.h"

namespace weir {

Frontier in_subgroups(const Operation& whole, uint32_t size, uint32_t stride, Algorithm algorithm) {
  Frontier done = whole.ready;
  if (size < 2) return done;
  for (uint32_t block = 0; block < whole.group.size(); block += size * stride) {
    for (uint32_t first = block; first < block + stride; ++first) {
      Group group{{}, whole.group.channel, whole.group.pins_rail};
      Frontier ready;
      for (uint32_t i = 0; i < size; ++i) {
        group.ranks.push_back(whole.group.ranks[first + i * stride]);
        ready.push_back(whole.ready[first + i * stride]);
      }
      const Frontier part =
          algorithm({whole.communicator, group, whole.size, ready, whole.local_size});
      for (uint32_t i = 0; i < size; ++i) done[first + i * stride] = part[i];
    }
  }
  return done;
}

// Reduce-scatter within each group, all-reduce each shard across the groups, and all-gather within.
Frontier hierarchical_all_reduce(const Operation& operation) {
  const auto& [communicator, group, size, ready, local] = operation;
  const Frontier scattered = in_subgroups(operation, local, 1, ring_pass);
  const Frontier reduced =
      in_subgroups({communicator, group, std::max(1_B, size / local), scattered},
                   group.size() / local, local, ring_all_reduce);
  return in_subgroups({communicator, group, size, reduced}, local, 1, ring_pass);
}

}  // namespace weir
