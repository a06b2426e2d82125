#include "weir/experiments/report/topology_boxes.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "weir/experiments/wording.h"

namespace weir::experiments::report {
namespace {

// Beyond these, single nodes and links blur on a page.
constexpr size_t kMostNodesOfATier = 64;
constexpr size_t kMostLinksDrawn = 600;
constexpr size_t kGroupsOfATier = 16;

// Hosts first, and each tier in the order of its nodes. What no host reaches comes last.
std::vector<std::vector<NodeId>> tiers_of(const Topology& topology) {
  std::vector<std::vector<NodeId>> tiers(1);
  std::vector<bool> is_placed(topology.node_count());
  for (NodeId host = 0; host < topology.host_count(); ++host)
    is_placed[tiers[0].emplace_back(host)] = true;
  while (!tiers.back().empty()) {
    std::vector<NodeId> above;
    for (const NodeId node : tiers.back()) {
      for (const PortId port : topology.node(node).ports) {
        if (const NodeId next = topology.neighbour(port); !is_placed[next])
          is_placed[above.emplace_back(next)] = true;
      }
    }
    std::ranges::sort(above);
    tiers.push_back(std::move(above));
  }
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    if (!is_placed[node]) tiers.back().push_back(node);
  }
  if (tiers.back().empty()) tiers.pop_back();
  return tiers;
}

std::string from_first_to_last(const Topology& topology, NodeId first, NodeId last) {
  return topology.node(first).name + (first == last ? "" : " to " + topology.node(last).name);
}

}  // namespace

TopologyBoxes::TopologyBoxes(const Topology& topology, const std::set<NodeId>& apart)
    : box_of(topology.node_count()) {
  const std::vector<std::vector<NodeId>> all = tiers_of(topology);
  const bool is_large =
      topology.port_count() / 2 > kMostLinksDrawn ||
      std::ranges::any_of(all, [](const auto& tier) { return tier.size() > kMostNodesOfATier; });
  for (size_t tier = 0; tier < all.size(); ++tier) {
    const std::vector<NodeId>& nodes = all[tier];
    tiers.insert(tiers.begin(),
                 fmt::format("{} ({})",
                             tier == 0 ? counted(nodes.size(), "host")
                                       : counted(nodes.size(), "switch", "es"),
                             from_first_to_last(topology, nodes.front(), nodes.back())));
    const size_t each = is_large ? (nodes.size() + kGroupsOfATier - 1) / kGroupsOfATier : 1;
    NodeId first = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (i % each == 0 || apart.contains(nodes[i]) || apart.contains(nodes[i - 1])) {
        boxes.push_back({"", tier, 0});
        first = nodes[i];
      }
      boxes.back().name = from_first_to_last(topology, first, nodes[i]);
      ++boxes.back().nodes;
      box_of[nodes[i]] = boxes.size() - 1;
    }
  }
}

}  // namespace weir::experiments::report
