#pragma once

#include "weir/core/random.h"
#include "weir/core/topology/topology.h"

namespace weir {

enum class Placement : uint8_t {
  ordered,  // as listed
  random,
  spread,  // neighbours in rank are under different leaves, as far as can be
};

// Puts ranks in a new order. Those of one host stay together.
std::vector<RankId> place(const std::vector<RankId>& ranks, Placement placement,
                          const Topology& topology, RandomStream draws);

// How many ranks at the front share a host or, if each has its own, a leaf.
uint32_t count_neighbours(const std::vector<RankId>& ranks, const Topology& topology);

}  // namespace weir
