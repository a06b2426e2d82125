#include "weir/formats/scenario/islands.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

namespace weir::formats {

Islands::Islands(const Topology& topology) : topology_(topology), islands_(topology.node_count()) {
  boost::disjoint_sets_with_storage<> sets(topology.node_count());
  for (const PortId port : topology.switch_ports()) {
    if (!topology.is_nic(far_port(port)))
      sets.union_set(topology.port(port).node, topology.neighbour(port));
  }
  for (NodeId node = 0; node < topology.node_count(); ++node)
    islands_[node] = static_cast<NodeId>(sets.find_set(node));
}

bool Islands::are_planes() const {
  const auto island_of = [this](PortId nic) { return of_nic(nic); };
  const std::vector<PortId>& first = topology_.node(0).ports;
  if (first.empty()) return false;
  for (NodeId node = 1; node < topology_.node_count(); ++node) {
    const bool fits = topology_.is_host(node) ? std::ranges::equal(topology_.node(node).ports,
                                                                   first, {}, island_of, island_of)
                                              : std::ranges::count(first, of(node), island_of) != 0;
    if (!fits) return false;
  }
  return true;
}

}  // namespace weir::formats
