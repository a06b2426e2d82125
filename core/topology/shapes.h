// The standard fabrics. Hosts fill the leaves in order.
#pragma once

#include "weir/core/topology/topology.h"

namespace weir {

// Every host on one switch, sw0.
Topology make_star(uint32_t hosts, LinkSpec link);

// Each leaf has one link to each spine. Hosts come in groups, and a host has one NIC on each of its
// group's leaves: two for dual-homed hosts, and one for each rail in a rail-optimised fabric.
struct LeafSpineShape {
  uint32_t leaves;
  uint32_t spines;
  uint32_t hosts_per_leaf;
  LinkSpec host_link;
  LinkSpec uplink;
  uint32_t nics_per_host = 1;   // divides `leaves`
  uint32_t links_per_leaf = 1;  // from one host, as when each of its GPUs has a NIC there
};
Topology make_leaf_spine(const LeafSpineShape& shape);

// Pods of leaves and spines. The cores are divided evenly among a pod's spines, in the same way in
// every pod.
struct FatTreeShape {
  uint32_t pods;
  LeafSpineShape pod;
  uint32_t cores;  // a multiple of `pod.spines`
  LinkSpec core_link;
  uint32_t core_links = 1;  // from a spine to each of its cores
};
Topology make_fat_tree(const FatTreeShape& shape);

// Line cards card0, card1 and so on, each with its own buffer. A chassis sprays over its backplane,
// so that is one fast link from each card to one switch, `fabric`.
struct ChassisShape {
  uint32_t cards;
  uint32_t hosts_per_card;
  LinkSpec host_link;
  LinkSpec backplane;
};
Topology make_chassis(const ChassisShape& shape);

// Groups of leaves and spines, with links between the spines of every two groups. Each group deals
// those out to its spines in turn.
struct DragonflyShape {
  uint32_t groups;
  LeafSpineShape group;
  uint32_t links_between_groups;
  LinkSpec global_link;
};
Topology make_dragonfly_plus(const DragonflyShape& shape);

// Switches sw0, sw1 and so on, each joined to its neighbours along every axis.
struct TorusShape {
  std::array<uint32_t, 3> size;
  uint32_t hosts_per_switch;
  LinkSpec host_link;
  LinkSpec ring_link;
};
Topology make_torus(const TorusShape& shape);

}  // namespace weir
