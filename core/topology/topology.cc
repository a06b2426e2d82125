#include "weir/core/topology/topology.h"

#include <algorithm>

namespace weir {

Topology::Topology(uint32_t host_count) : host_count_(host_count) {
  for (uint32_t host = 0; host < host_count; ++host) add_node("h" + std::to_string(host));
}

NodeId Topology::add_node(std::string name) {
  const NodeId id = node_count();
  by_name_.emplace(name, id);
  nodes_.push_back({std::move(name), {}});
  return id;
}

NodeId Topology::add_switch(std::string name) { return add_node(std::move(name)); }

void Topology::connect(NodeId a, NodeId b, LinkSpec link) {
  for (const NodeId end : {a, b}) {
    std::vector<PortId>& ports = nodes_[end].ports;
    ports.push_back(port_count());
    ports_.push_back({end, static_cast<uint32_t>(ports.size() - 1), link});
  }
}

std::string Topology::port_name(PortId port) const {
  return owner_name(port) + '-' + owner_name(far_port(port));
}

std::optional<NodeId> Topology::find_node(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return std::nullopt;
  return found->second;
}

std::optional<PortId> Topology::find_port(NodeId from, NodeId to) const {
  for (const PortId port : nodes_[from].ports) {
    if (neighbour(port) == to) return port;
  }
  return std::nullopt;
}

std::vector<PortId> Topology::switch_ports() const {
  std::vector<PortId> ports;
  for (NodeId node = host_count_; node < node_count(); ++node) {
    ports.insert(ports.end(), nodes_[node].ports.begin(), nodes_[node].ports.end());
  }
  return ports;
}

Rate Topology::slowest_rate() const {
  Rate slowest(INT64_MAX);
  for (const PortInfo& port : ports_) slowest = std::min(slowest, port.link.rate);
  return slowest;
}

}  // namespace weir
