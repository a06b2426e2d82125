#pragma once

#include "weir/core/topology/routing.h"
#include "weir/json/json.h"

namespace weir::sdn {

// What the switches are to forward.
struct Routes {
  std::vector<QueuePairSpec> queue_pairs;
  std::vector<PortId> down{};
  bool rerouted = false;     // whether some link has been down, so that packets may be anywhere
  bool any_traffic = false;  // whether there is other traffic between the NICs too
  std::vector<Detour> detours{};  // of two for one host on one switch, the last holds
};

Json encode_routes(const Routes& routes);
// Throws RunError.
Routes decode_routes(const Topology& topology, const Json& message);

}  // namespace weir::sdn
