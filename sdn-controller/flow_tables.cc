#include "weir/sdn-controller/flow_tables.h"

#include "weir/core/topology/addresses.h"

namespace weir::sdn {
namespace {

constexpr uint16_t kEtherTypeMacControl = 0x8808;

enum RulePriority : uint16_t {
  kTableMiss = 0,
  kByDestination = 100,
  kByQueuePair = 200,
  kPinned = 250,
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

}  // namespace

std::vector<std::set<FlowRule>> flow_tables(const Topology& topology, Routing& routing,
                                            std::span<const QueuePairSpec> queue_pairs,
                                            bool rerouted) {
  const std::set<FlowRule> on_every_switch{{.priority = kTableMiss, .output = kDropPort},
                                           // A pause frame is for the port that it came in on.
                                           {.priority = kPauseFrames,
                                            .match = {.ether_type = kEtherTypeMacControl},
                                            .output = kOutputToInPort}};
  std::vector<std::set<FlowRule>> tables(topology.switch_count(), on_every_switch);

  for (const QueuePairSpec& qp : queue_pairs) {
    if (qp.within_host) continue;
    if (!rerouted && !routing.has_changed()) {
      for (NodeId at = topology.neighbour(qp.nic); !topology.is_host(at);) {
        const auto [rule, out] = rule_at(topology, routing, qp, at).value();
        tables[at - topology.host_count()].insert(rule);
        at = topology.neighbour(out);
      }
      continue;
    }
    // Packets on their way when a link failed may be anywhere.
    for (uint32_t index = 0; index < tables.size(); ++index) {
      const auto hop = rule_at(topology, routing, qp, topology.host_count() + index);
      if (hop) tables[index].insert({hop->first, turning_back(hop->first)});
    }
  }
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
