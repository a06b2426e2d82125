#pragma once

#include <limits>
#include <unordered_map>

#include "weir/core/topology/routing.h"

namespace weir {

struct CostedPath {
  Path path;  // empty if the destination cannot be reached
  double cost = std::numeric_limits<double>::infinity();
};

// Of the shortest paths between two NICs, the cheapest; the first of equals. `extend(port, rest)`
// gives the cost of leaving a switch by `port` when the way on from there costs `rest`.
template <class Extend>
CostedPath cheapest_path(const Topology& topology, Routing& routing, PortId source,
                         PortId destination, const Extend& extend) {
  struct Way {
    PortId port = kNoPort;
    double cost = std::numeric_limits<double>::infinity();
  };
  std::unordered_map<NodeId, Way> ways;
  const auto cost_from = [&](const auto& self, NodeId node) -> double {
    if (topology.is_host(node)) return 0;
    if (const auto known = ways.find(node); known != ways.end()) return known->second.cost;
    Way best;
    // Asking for the same destination leaves the span alone.
    for (const PortId port : routing.next_hops(node, destination)) {
      const double cost = extend(port, self(self, topology.neighbour(port)));
      if (cost < best.cost) best = {port, cost};
    }
    ways[node] = best;
    return best.cost;
  };
  CostedPath best{{source}, cost_from(cost_from, topology.neighbour(source))};
  while (!topology.is_nic(far_port(best.path.back()))) {
    best.path.push_back(ways[topology.neighbour(best.path.back())].port);
    if (best.path.back() == kNoPort) return {};
  }
  return best;
}

}  // namespace weir
