// The standard fabrics.
#pragma once

#include "weir/core/topology/topology.h"

namespace weir {

// Every host on one switch, sw0.
Topology make_star(uint32_t hosts, LinkSpec link);

struct LeafSpineShape {
  uint32_t leaves;
  uint32_t spines;
  uint32_t hosts_per_leaf;
  LinkSpec host_link;
  LinkSpec uplink;
};

// Hosts fill the leaves in order, and each leaf has one link to each spine.
Topology make_leaf_spine(const LeafSpineShape& shape);

}  // namespace weir
