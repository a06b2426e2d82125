// A pipe whose data is all there from the start, as a send's is, holds its slices back only by its
// stage and its window. A fast run leaves those two limits to the network, and sends the slices as
// a few long messages, with one grant for nearly all of them.
#pragma once

#include <span>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/workload/graph.h"

namespace weir {

// What a step is to a pipe that can send trains.
struct TrainPart {
  enum class Role : uint8_t { none, grants, writes };

  Role role = Role::none;
  uint8_t window = 0;  // in slices; 0: they all fit

  // How many runs go as one from this one on, in a pass that goes as a train. The last slice and
  // its grant keep their own times, so a train also ends at the slice that frees that grant.
  uint32_t runs_from(uint32_t run, uint32_t count, Bytes slice) const;
};

// By step. `queue_pairs` are the graph's own.
std::vector<TrainPart> find_trains(const WorkloadGraph& graph,
                                   std::span<const QueuePairSpec> queue_pairs,
                                   const std::vector<bool>& is_coordinated);

}  // namespace weir
