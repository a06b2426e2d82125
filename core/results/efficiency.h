#pragma once

#include <optional>
#include <span>

#include "weir/core/results/result.h"

namespace weir {

// How long the rank with the most to do would need its NICs for these flows' delivered bytes, at
// their line rates. No rank counts for more than `bus_bytes`, so what an algorithm sends beyond the
// least earns nothing. Nothing if no flow left its server.
std::optional<Time> least_time_on_nics(const Topology& topology, std::span<const FlowResult> flows,
                                       Bytes bus_bytes);

// The most that any one rank sent or received.
Bytes busiest_ranks_bytes(std::span<const FlowResult> flows);

}  // namespace weir
