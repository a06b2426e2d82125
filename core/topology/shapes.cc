#include "weir/core/topology/shapes.h"

namespace weir {
namespace {

// Returns the first.
NodeId add_tier(Topology& topology, const std::string& name, uint32_t count) {
  const NodeId first = topology.node_count();
  for (uint32_t i = 0; i < count; ++i) topology.add_switch(name + std::to_string(i));
  return first;
}

void attach_hosts(Topology& topology, NodeId first_leaf, const LeafSpineShape& shape) {
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    const NodeId group = first_leaf + host / shape.hosts_per_leaf * shape.nics_per_host;
    for (uint32_t nic = 0; nic < shape.nics_per_host * shape.links_per_leaf; ++nic) {
      topology.connect(host, group + nic % shape.nics_per_host, shape.host_link);
    }
  }
}

void connect_all(Topology& topology, NodeId first_leaf, NodeId first_spine,
                 const LeafSpineShape& shape) {
  for (uint32_t spine = 0; spine < shape.spines; ++spine) {
    for (uint32_t leaf = 0; leaf < shape.leaves; ++leaf) {
      topology.connect(first_leaf + leaf, first_spine + spine, shape.uplink);
    }
  }
}

uint32_t hosts_of(const LeafSpineShape& shape) {
  return shape.leaves / shape.nics_per_host * shape.hosts_per_leaf;
}

}  // namespace

Topology make_star(uint32_t hosts, LinkSpec link) {
  Topology topology(hosts);
  attach_hosts(topology, add_tier(topology, "sw", 1), {1, 0, hosts, link, link});
  return topology;
}

Topology make_leaf_spine(const LeafSpineShape& shape) {
  Topology topology(hosts_of(shape));
  const NodeId first_leaf = add_tier(topology, "leaf", shape.leaves);
  attach_hosts(topology, first_leaf, shape);
  connect_all(topology, first_leaf, add_tier(topology, "spine", shape.spines), shape);
  return topology;
}

Topology make_fat_tree(const FatTreeShape& shape) {
  const LeafSpineShape& pod = shape.pod;
  Topology topology(shape.pods * hosts_of(pod));
  const NodeId first_leaf = add_tier(topology, "leaf", shape.pods * pod.leaves);
  const NodeId first_spine = add_tier(topology, "spine", shape.pods * pod.spines);
  const NodeId first_core = add_tier(topology, "core", shape.cores);
  attach_hosts(topology, first_leaf, pod);
  for (uint32_t index = 0; index < shape.pods; ++index) {
    const NodeId spines = first_spine + index * pod.spines;
    connect_all(topology, first_leaf + index * pod.leaves, spines, pod);
    for (uint32_t core = 0; core < shape.cores; ++core) {
      const NodeId spine = spines + core / (shape.cores / pod.spines);
      for (uint32_t link = 0; link < shape.core_links; ++link)
        topology.connect(spine, first_core + core, shape.core_link);
    }
  }
  return topology;
}

Topology make_chassis(const ChassisShape& shape) {
  const LeafSpineShape cards{shape.cards, 1, shape.hosts_per_card, shape.host_link,
                             shape.backplane};
  Topology topology(hosts_of(cards));
  const NodeId first_card = add_tier(topology, "card", shape.cards);
  attach_hosts(topology, first_card, cards);
  connect_all(topology, first_card, topology.add_switch("fabric"), cards);
  return topology;
}

Topology make_dragonfly_plus(const DragonflyShape& shape) {
  const LeafSpineShape& group = shape.group;
  Topology topology(shape.groups * hosts_of(group));
  const NodeId first_leaf = add_tier(topology, "leaf", shape.groups * group.leaves);
  const NodeId first_spine = add_tier(topology, "spine", shape.groups * group.spines);
  attach_hosts(topology, first_leaf, group);
  for (uint32_t index = 0; index < shape.groups; ++index)
    connect_all(topology, first_leaf + index * group.leaves, first_spine + index * group.spines,
                group);

  std::vector<uint32_t> dealt(shape.groups);
  const auto next_spine = [&](uint32_t index) {
    return first_spine + index * group.spines + dealt[index]++ % group.spines;
  };
  for (uint32_t a = 0; a < shape.groups; ++a) {
    for (uint32_t b = a + 1; b < shape.groups; ++b) {
      for (uint32_t link = 0; link < shape.links_between_groups; ++link)
        topology.connect(next_spine(a), next_spine(b), shape.global_link);
    }
  }
  topology.set_layout({.dragonfly_leaves = shape.groups * group.leaves});
  return topology;
}

Topology make_torus(const TorusShape& shape) {
  const uint32_t switches = shape.size[0] * shape.size[1] * shape.size[2];
  Topology topology(switches * shape.hosts_per_switch);
  const NodeId first = add_tier(topology, "sw", switches);
  attach_hosts(topology, first, {switches, 0, shape.hosts_per_switch, shape.host_link, {}});
  uint32_t stride = 1;
  for (const uint32_t length : shape.size) {
    for (uint32_t index = 0; index < switches; ++index) {
      const uint32_t place = index / stride % length;
      // Two switches are a ring already.
      if (place + 1 < length) {
        topology.connect(first + index, first + index + stride, shape.ring_link);
      } else if (length > 2) {
        topology.connect(first + index, first + index - place * stride, shape.ring_link);
      }
    }
    stride *= length;
  }
  topology.set_layout({.torus = shape.size});
  return topology;
}

}  // namespace weir
