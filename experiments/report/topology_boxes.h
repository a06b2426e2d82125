// The boxes of a topology's picture. In a large fabric, each stands for several nodes.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "weir/core/topology/topology.h"

namespace weir::experiments::report {

struct TopologyBoxes {
  struct Box {
    std::string name;  // "leaf3", or "leaf0 to leaf7"
    size_t tier;       // hops from the nearest host
    size_t nodes;
  };

  // Each node of `apart` has a box of its own.
  TopologyBoxes(const Topology& topology, const std::set<NodeId>& apart);
  bool has_groups() const { return boxes.size() < box_of.size(); }

  std::vector<Box> boxes;
  std::vector<size_t> box_of;      // by node
  std::vector<std::string> tiers;  // from the top: "64 switches (spine0 to spine63)"
};

}  // namespace weir::experiments::report
