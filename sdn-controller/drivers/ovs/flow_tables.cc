#include "weir/sdn-controller/drivers/ovs/flow_tables.h"

#include "weir/core/topology/addresses.h"

namespace weir::sdn {
namespace {

constexpr uint16_t kEtherTypeMacControl = 0x8808;

enum RulePriority : uint16_t {
  kTableMiss = 0,
  kAnyTraffic = 50,
  kByDestination = 100,
  kByQueuePair = 200,
  kPinned = 250,
  kDetour = 280,
  kPauseFrames = 300,
};

// The rule for a queue pair at one switch, and the port that it leads out of.
std::optional<std::pair<FlowRule, PortId>> rule_at(const Topology& topology, Routing& routing,
                                                   const QueuePairSpec& qp, NodeId at) {
  const PortId out = routing.next_hop(at, qp.peer_nic, path_hash_of(qp));
  if (out == kNoPort) return std::nullopt;
  FlowRule rule{.priority = kByDestination,
                .match = {.ip_destination = ip_address(topology, qp.peer_nic)},
                .output = openflow_port(topology, out)};
  if (routing.next_hops(at, qp.peer_nic).size() > 1) {
    rule.priority = kByQueuePair;
    rule.match.ip_source = ip_address(topology, qp.nic);
    rule.match.udp_source = qp.udp_source_port;
  }
  return std::pair(rule, out);
}

// A packet may have to leave by the port that it came in on, which OpenFlow allows only under a
// name of its own.
FlowRule turning_back(FlowRule rule) {
  ++rule.priority;
  rule.match.in_port = std::exchange(rule.output, kOutputToInPort);
  return rule;
}

void add_rules_for_any_traffic(const Topology& topology, Routing& routing, NodeId at,
                               bool may_turn_back, FlowTable& table) {
  std::set<NodeId> grouped;
  for (PortId nic = 0; nic < topology.port_count(); ++nic) {
    if (!topology.is_nic(nic)) continue;
    FlowRule rule{.priority = kAnyTraffic, .match = {.ip_destination = ip_address(topology, nic)}};
    // The ways to a NIC are those to its switch.
    SelectGroup group{topology.neighbour(nic), at, {}};
    for (const PortId hop : routing.next_hops(at, nic)) {
      group.outputs.push_back(rule.output = openflow_port(topology, hop));
      if (may_turn_back) table.rules.insert(turning_back(rule));
    }
    if (group.outputs.size() > 1) {
      rule.output = 0;
      rule.group = group.id;
      if (grouped.insert(group.id).second) table.groups.push_back(group);
    }
    if (!group.outputs.empty()) table.rules.insert(rule);
  }
}

void add_detours(const Topology& topology, std::span<const Detour> detours,
                 std::vector<FlowTable>& tables) {
  std::map<std::pair<NodeId, NodeId>, PortId> in_force;
  for (const auto& [host, egress] : detours) in_force[{topology.port(egress).node, host}] = egress;
  for (const auto& [where, egress] : in_force) {
    for (const PortId nic : topology.node(where.second).ports) {
      const FlowRule rule{.priority = kDetour,
                          .match = {.ip_destination = ip_address(topology, nic)},
                          .output = openflow_port(topology, egress)};
      tables[where.first - topology.host_count()].rules.insert({rule, turning_back(rule)});
    }
  }
}

}  // namespace

std::vector<FlowTable> flow_tables(const Topology& topology, Routing& routing,
                                   const Routes& routes) {
  const std::set<FlowRule> on_every_switch{{.priority = kTableMiss, .output = kDropPort},
                                           // A pause frame is for the port that it came in on.
                                           {.priority = kPauseFrames,
                                            .match = {.ether_type = kEtherTypeMacControl},
                                            .output = kOutputToInPort}};
  std::vector<FlowTable> tables(topology.switch_count(), {on_every_switch});
  const bool on_first_paths = !routes.rerouted && routes.down.empty() && routes.detours.empty();
  for (const QueuePairSpec& qp : routes.queue_pairs) {
    if (qp.within_host) continue;
    if (on_first_paths) {
      for (NodeId at = topology.neighbour(qp.nic); !topology.is_host(at);) {
        const auto hop = rule_at(topology, routing, qp, at);
        if (!hop) break;  // its NICs are on different planes
        tables[at - topology.host_count()].rules.insert(hop->first);
        at = topology.neighbour(hop->second);
      }
      continue;
    }
    // Packets on their way when a link failed may be anywhere.
    for (uint32_t index = 0; index < tables.size(); ++index) {
      const auto hop = rule_at(topology, routing, qp, topology.host_count() + index);
      if (hop) tables[index].rules.insert({hop->first, turning_back(hop->first)});
    }
  }
  for (uint32_t index = 0; routes.any_traffic && index < tables.size(); ++index) {
    add_rules_for_any_traffic(topology, routing, topology.host_count() + index, !on_first_paths,
                              tables[index]);
  }
  add_detours(topology, routes.detours, tables);
  return tables;
}

std::array<FlowRule, 2> pinning_rules(const Topology& topology, const FlowSample& flow,
                                      PortId egress) {
  const FlowRule rule{.priority = kPinned,
                      .match = {.ip_source = ip_address(topology, flow.source()),
                                .ip_destination = ip_address(topology, flow.destination),
                                .udp_source = flow.udp_source_port},
                      .output = openflow_port(topology, egress)};
  return {rule, turning_back(rule)};
}

std::set<FlowRule> lasting_pins(const Topology& topology, Routing& routing, NodeId node,
                                const std::set<FlowRule>& rules) {
  const std::vector<PortId>& ports = topology.node(node).ports;
  std::set<FlowRule> pins;
  for (const FlowRule& rule : rules) {
    if (rule.priority != kPinned || rule.output - 1 >= ports.size()) continue;
    const std::optional<PortId> destination =
        nic_with_address(topology, rule.match.ip_destination.value_or(0));
    if (destination && routing.leads_to(ports[rule.output - 1], *destination))
      pins.insert({rule, turning_back(rule)});
  }
  return pins;
}

}  // namespace weir::sdn
