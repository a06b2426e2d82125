#include "weir/core/topology/topology.h"

#include <algorithm>
#include <utility>

namespace weir {

Topology::Topology(uint32_t host_count) : host_count_(host_count) {
  for (uint32_t host = 0; host < host_count; ++host) add_node("h" + std::to_string(host));
  set_fast_domain(1, {});
}

Topology::Topology(const std::vector<std::string>& host_names)
    : host_count_(static_cast<uint32_t>(host_names.size())) {
  for (const std::string& name : host_names) add_node(name);
  set_fast_domain(1, {});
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

void Topology::label_port(PortId port, std::string label) {
  labels_.resize(port_count());
  labels_[port] = std::move(label);
}

void Topology::add_latency(Time nic, Time in_switch) {
  for (PortId port = 0; port < port_count(); ++port) {
    ports_[port].link.delay +=
        (is_nic(port) ? nic : Time()) + (is_nic(far_port(port)) ? nic : in_switch);
  }
}

void Topology::set_gpus(GpuWirings by_host) {
  wirings_ = std::move(by_host);
  std::vector<uint32_t> counts(host_count_);
  for (NodeId host = 0; host < host_count_; ++host) counts[host] = wirings_[host]->gpu_count();
  if (!counts.empty()) ranks_ = HostRanks(counts);
}

void Topology::set_fast_domain(uint32_t gpus_per_host, LinkSpec link) {
  set_gpus(GpuWirings(host_count_, std::make_shared<GpuWiring>(gpus_per_host, link)));
}

std::string Topology::rank_name(RankId rank) const {
  const std::string& host = nodes_[host_of(rank)].name;
  if (ranks_.count_of(host_of(rank)) == 1) return host;
  return host + '.' + std::to_string(ranks_.place_in_host(rank));
}

LinkSpec Topology::fast_link(RankId from, RankId to) const {
  return gpu_wiring(host_of(from)).between(ranks_.place_in_host(from), ranks_.place_in_host(to));
}

std::span<const PortId> Topology::nics_of(RankId rank) const {
  const NodeId host = host_of(rank);
  const std::span<const PortId> nics = nodes_[host].ports;
  const size_t each = nics.size() / ranks_.count_of(host);
  return nics.subspan((rank - ranks_.first_of(host)) * each, each);
}

RankId Topology::rank_of(PortId nic) const {
  const PortInfo& port = ports_[nic];
  const auto each =
      static_cast<uint32_t>(nodes_[port.node].ports.size()) / ranks_.count_of(port.node);
  return ranks_.first_of(port.node) + port.index / each;
}

bool Topology::has_bonded_nics() const {
  for (NodeId host = 0; host < host_count_; ++host) {
    if (nodes_[host].ports.size() > ranks_.count_of(host)) return true;
  }
  return false;
}

std::string Topology::port_name(PortId port) const {
  if (!port_label(port).empty()) return owner_name(port) + ':' + labels_[port];
  // The links are counted at whichever end has fewer.
  const auto siblings = [&](PortId end) -> const auto& { return nodes_[ports_[end].node].ports; };
  const PortId end =
      siblings(port).size() <= siblings(far_port(port)).size() ? port : far_port(port);
  const auto place = std::ranges::count_if(siblings(end), [&](PortId other) {
    return other <= end && neighbour(other) == neighbour(end);
  });
  return owner_name(port) + '-' + owner_name(far_port(port)) +
         (place == 1 ? "" : '.' + std::to_string(place));
}

std::optional<NodeId> Topology::find_node(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return std::nullopt;
  return found->second;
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
