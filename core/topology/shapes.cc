#include "weir/core/topology/shapes.h"

namespace weir {

Topology make_star(uint32_t hosts, LinkSpec link) {
  Topology topology(hosts);
  const NodeId centre = topology.add_switch("sw0");
  for (NodeId host = 0; host < hosts; ++host) topology.connect(host, centre, link);
  return topology;
}

Topology make_leaf_spine(const LeafSpineShape& shape) {
  Topology topology(shape.leaves * shape.hosts_per_leaf);
  const NodeId first_leaf = topology.node_count();
  for (uint32_t leaf = 0; leaf < shape.leaves; ++leaf) {
    topology.add_switch("leaf" + std::to_string(leaf));
  }
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    topology.connect(host, first_leaf + host / shape.hosts_per_leaf, shape.host_link);
  }
  for (uint32_t index = 0; index < shape.spines; ++index) {
    const NodeId spine = topology.add_switch("spine" + std::to_string(index));
    for (uint32_t leaf = 0; leaf < shape.leaves; ++leaf) {
      topology.connect(first_leaf + leaf, spine, shape.uplink);
    }
  }
  return topology;
}

}  // namespace weir
