// Hosts, switches and the links between them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "weir/core/config/link.h"
#include "weir/core/ids.h"
#include "weir/core/topology/gpu_wiring.h"
#include "weir/core/topology/host_ranks.h"
#include "weir/core/units.h"

namespace weir {

struct NodeInfo {
  std::string name;
  std::vector<PortId> ports;
};

struct PortInfo {
  NodeId node;
  uint32_t index;  // among its node's ports
  LinkSpec link;   // its delay includes the latency of NICs and switches
};

// What routing must know of a shape for which any shortest path will not do.
struct Layout {
  std::array<uint32_t, 3> torus{};  // switches along each axis, the first counting fastest
  uint32_t dragonfly_leaves = 0;    // of all groups; the spines follow them
  bool has_planes = false;          // sets of switches that no link joins

  bool is_torus() const { return torus[0] != 0; }
  bool is_dragonfly() const { return dragonfly_leaves != 0; }
};

class Topology {
 public:
  // Hosts h0, h1 and so on.
  explicit Topology(uint32_t host_count = 0);
  explicit Topology(const std::vector<std::string>& host_names);
  NodeId add_switch(std::string name);
  void connect(NodeId a, NodeId b, LinkSpec link);
  // Gives it the name that its switch or host has for it, such as Ethernet8.
  void label_port(PortId port, std::string label);
  // After the last link. A packet spends `nic` in each NIC and `in_switch` in each switch.
  void add_latency(Time nic, Time in_switch);
  // Divides each host's NICs among the GPUs of its wiring, in order.
  void set_gpus(GpuWirings by_host);
  // The same where every host has so many, on a switch.
  void set_fast_domain(uint32_t gpus_per_host, LinkSpec link);
  void set_layout(const Layout& layout) { layout_ = layout; }

  uint32_t host_count() const { return host_count_; }
  uint32_t node_count() const { return static_cast<uint32_t>(nodes_.size()); }
  uint32_t switch_count() const { return node_count() - host_count_; }
  uint32_t port_count() const { return static_cast<uint32_t>(ports_.size()); }
  bool is_host(NodeId node) const { return node < host_count_; }
  bool is_nic(PortId port) const { return is_host(ports_[port].node); }
  bool joins_switches(PortId port) const { return !is_nic(port) && !is_nic(far_port(port)); }
  const NodeInfo& node(NodeId node) const { return nodes_[node]; }
  const PortInfo& port(PortId port) const { return ports_[port]; }
  NodeId neighbour(PortId port) const { return ports_[far_port(port)].node; }
  Time round_trip(PortId port) const {
    return ports_[port].link.delay + ports_[far_port(port)].link.delay;
  }
  const std::string& owner_name(PortId port) const { return nodes_[ports_[port].node].name; }
  // Empty if it has none.
  std::string_view port_label(PortId port) const {
    return port < labels_.size() ? std::string_view(labels_[port]) : std::string_view();
  }
  // Its own node and then its label: "leaf0:Ethernet8". Without one, its neighbour: "leaf0-h1", and
  // for a second link between them "leaf0-h1.2".
  std::string port_name(PortId port) const;

  const HostRanks& ranks() const { return ranks_; }
  uint32_t rank_count() const { return ranks_.first_of(host_count_); }
  NodeId host_of(RankId rank) const { return ranks_.host_of(rank); }
  // Whether some host has several GPUs.
  bool has_fast_domain() const { return ranks_.most() > 1; }
  // "h1", or "h1.3" where a host has several.
  std::string rank_name(RankId rank) const;
  const GpuWirings& gpu_wirings() const { return wirings_; }
  const GpuWiring& gpu_wiring(NodeId host) const { return *wirings_[host]; }
  // What two ranks of one host have between them.
  LinkSpec fast_link(RankId from, RankId to) const;
  const Layout& layout() const { return layout_; }
  // A rank's own NICs, any of which can stand in for another.
  std::span<const PortId> nics_of(RankId rank) const;
  RankId rank_of(PortId nic) const;
  // Those of the rank that has this one.
  std::span<const PortId> bond_of(PortId nic) const { return nics_of(rank_of(nic)); }
  // Whether some rank has several.
  bool has_bonded_nics() const;

  std::optional<NodeId> find_node(const std::string& name) const;

  std::vector<PortId> switch_ports() const;
  Rate slowest_rate() const;

 private:
  NodeId add_node(std::string name);

  uint32_t host_count_;
  HostRanks ranks_;
  GpuWirings wirings_;
  Layout layout_;
  std::vector<NodeInfo> nodes_;
  std::vector<PortInfo> ports_;
  std::vector<std::string> labels_;  // by port, as far as any has one
  std::unordered_map<std::string, NodeId> by_name_;
};

}  // namespace weir
