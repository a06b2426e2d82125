#pragma once

#include "weir/core/config/switching.h"
#include "weir/core/topology/routing.h"

namespace weir {

// Whether the search below ends within about a second.
bool can_search_for_deadlock(const Topology& topology);

// Ports each of which may hold packets for the next, by the routes between hosts; the last may wait
// for the first. Under PFC they can all pause each other for good. Empty if there are none.
std::vector<PortId> find_buffer_cycle(const Topology& topology, Routing& routing,
                                      const SwitchingSettings& switching = {});

}  // namespace weir
