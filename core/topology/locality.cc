#include "weir/core/topology/locality.h"

#include <algorithm>
#include <numeric>

namespace weir {

std::vector<NodeId> in_order_of_locality(const Topology& topology) {
  constexpr uint32_t kUnreached = UINT32_MAX;
  struct Place {
    uint32_t tier = kUnreached;
    double sum = 0;  // of the positions of the nodes below it
    double count = 0;

    double position() const { return count == 0 ? 0 : sum / count; }
  };
  std::vector<Place> places(topology.node_count());
  std::vector<NodeId> order(topology.host_count());
  std::iota(order.begin(), order.end(), NodeId{0});
  for (const NodeId host : order) places[host] = {0, static_cast<double>(host), 1};
  for (size_t next = 0; next < order.size(); ++next) {
    const Place below = places[order[next]];
    for (const PortId port : topology.node(order[next]).ports) {
      Place& above = places[topology.neighbour(port)];
      if (above.tier <= below.tier) continue;
      if (above.tier == kUnreached) order.push_back(topology.neighbour(port));
      above = {below.tier + 1, above.sum + below.position(), above.count + 1};
    }
  }
  order.resize(topology.node_count());
  std::iota(order.begin(), order.end(), NodeId{0});
  std::ranges::stable_sort(order, {}, [&](NodeId node) { return places[node].position(); });
  return order;
}

}  // namespace weir
