#include "weir/core/topology/reduction_tree.h"

#include <utility>

namespace weir {

std::map<NodeId, TreeBranch> span_tree(const Topology& topology, Routing& routing,
                                       std::span<const PortId> nics, uint32_t salt) {
  const auto hop = [&](NodeId at, NodeId target) {
    const std::span<const PortId> hops = routing.hops_towards(at, target);
    return hops.empty() ? kNoPort : hops[salt % hops.size()];
  };
  const NodeId first = topology.neighbour(nics.front());
  std::vector<NodeId> longest;
  for (const PortId nic : nics) {
    std::vector<NodeId> way{topology.neighbour(nic)};
    for (PortId port = hop(way.back(), first); port != kNoPort; port = hop(way.back(), first))
      way.push_back(topology.neighbour(port));
    if (way.size() > longest.size()) longest = std::move(way);
  }
  const NodeId root = longest[longest.size() / 2];

  std::map<NodeId, TreeBranch> tree{{root, {}}};
  for (uint32_t member = 0; member < nics.size(); ++member) {
    const PortId nic = nics[member];
    if (topology.neighbour(nic) != root && hop(topology.neighbour(nic), root) == kNoPort) continue;
    for (PortId up = nic; up != kNoPort;) {
      const NodeId at = topology.neighbour(up);
      const auto [branch, is_new] = tree.try_emplace(at);
      branch->second.children.push_back({far_port(up), up == nic ? member : TreeBranch::kSwitch});
      up = is_new ? branch->second.to_parent = hop(at, root) : kNoPort;
    }
  }
  return tree;
}

}  // namespace weir
