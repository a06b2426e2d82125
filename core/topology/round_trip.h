#pragma once

#include "weir/core/config/transport.h"
#include "weir/core/topology/topology.h"

namespace weir {

// Of a full frame and its ACK on an idle fabric, between two NICs that are far apart: the furthest
// from the one that is furthest from the first. In the standard shapes no two are further.
Time longest_round_trip(const Topology& topology, const TransportSettings& transport);

}  // namespace weir
