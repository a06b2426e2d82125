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
    const uint32_t hash = path_hash(qp.nic, qp.peer_nic, qp.udp_source_port);
    for (NodeId at = topology.neighbour(qp.nic); !topology.is_host(at);) {
      const PortId out = routing.next_hop(at, qp.peer_nic, hash);
      if (out == kNoPort) break;
      FlowRule rule{.priority = kByDestination,
                    .match = {.ip_destination = ip_address(topology, qp.peer_nic)},
                    .output = openflow_port(topology, out)};
      if (routing.next_hops(at, qp.peer_nic).size() > 1) {
        rule.priority = kByQueuePair;
        rule.match.ip_source = ip_address(topology, qp.nic);
        rule.match.udp_source = qp.udp_source_port;
      }
      tables[at - topology.host_count()].insert(rule);
      at = topology.neighbour(out);
    }
  }
  return tables;
}

}  // namespace weir::sdn
