#include "weir/sdn-controller/flow_tables.h"

#include "weir/core/topology/addresses.h"

namespace weir::sdn {
namespace {

constexpr uint16_t kEtherTypeMacControl = 0x8808;

enum RulePriority : uint16_t {
  kTableMiss = 0,
  kByDestination = 100,
  kByQueuePair = 200,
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

}  // namespace

std::vector<std::set<FlowRule>> flow_tables(const Topology& topology, Routing& routing,
                                            std::span<const QueuePairSpec> queue_pairs) {
  const std::set<FlowRule> on_every_switch{{.priority = kTableMiss, .output = kDropPort},
                                           // A pause frame is for the port that it came in on.
                                           {.priority = kPauseFrames,
                                            .match = {.ether_type = kEtherTypeMacControl},
                                            .output = kOutputToInPort}};
  std::vector<std::set<FlowRule>> tables(topology.switch_count(), on_every_switch);

  for (const QueuePairSpec& qp : queue_pairs) {
    if (qp.within_host) continue;
    if (!routing.has_changed()) {
      for (NodeId at = topology.neighbour(qp.nic); !topology.is_host(at);) {
        const auto [rule, out] = rule_at(topology, routing, qp, at).value();
        tables[at - topology.host_count()].insert(rule);
        at = topology.neighbour(out);
      }
      continue;
    }
    // Packets on their way when a link failed may be anywhere, and may have to turn back; which
    // OpenFlow allows only under a name of its own.
    for (uint32_t index = 0; index < tables.size(); ++index) {
      const auto hop = rule_at(topology, routing, qp, topology.host_count() + index);
      if (!hop) continue;
      FlowRule turn_back = hop->first;
      ++turn_back.priority;
      turn_back.match.in_port = std::exchange(turn_back.output, kOutputToInPort);
      tables[index].insert({hop->first, turn_back});
    }
  }
  return tables;
}

}  // namespace weir::sdn
