#include "weir/core/scenario/traffic_plan.h"

#include "weir/core/random.h"

namespace weir {
namespace {

// The NIC of a rank's host that is on the same rail as one of the `owner`'s own. A rail is a
// place among a host's NICs. If its host has no such NIC, or no other GPU, a rank uses its own.
PortId nic_on_rail_of(const Topology& topology, RankId rank, RankId owner, uint32_t choice) {
  const auto chosen = [&](RankId of) {
    const std::span<const PortId> nics = topology.nics_of(of);
    return nics[choice % nics.size()];
  };
  const NodeId host = topology.host_of(rank);
  const std::vector<PortId>& nics = topology.node(host).ports;
  const uint32_t rail = topology.port(chosen(owner)).index;
  const bool may_cross = topology.ranks().count_of(host) > 1 || topology.layout().has_planes;
  return may_cross && rail < nics.size() ? nics[rail] : chosen(rank);
}

// Those of the last workload. A member's two ends are on one NIC, which is its own unless the
// fabric has planes. A tree cannot span those, so the channels take them in turn.
void add_trees(const Topology& topology, TrafficPlan& plan) {
  const auto& [graph, first_qp] = plan.workloads.back();
  for (const ReductionTree& tree : graph.trees()) {
    plan.trees.push_back({tree, plan.workloads.size() - 1});
    const uint32_t channel = graph.connections()[tree.members.front() / 2].nic.value();
    const RankId leader = graph.connections()[tree.members[channel % tree.members.size()] / 2].to;
    for (QpId& member : plan.trees.back().members) {
      member += first_qp;
      QueuePairSpec& spec = plan.queue_pairs[member];
      if (topology.layout().has_planes) {
        spec.nic = spec.peer_nic =
            nic_on_rail_of(topology, spec.rank, leader,
                           channel / topology.ranks().count_of(topology.host_of(leader)));
      }
      spec.within_host = false;
      plan.queue_pairs[far_qp(member)] = spec;
    }
  }
}

}  // namespace

TrafficPlan::TrafficPlan(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  size_t stream = 0;
  for (const WorkloadSpec& spec : scenario.workloads) {
    if (spec.sweep.empty() || !spec.after || scenario.workloads[*spec.after].sweep != spec.sweep) {
      stream = workloads.size();
    }
    RandomStream draws(scenario.seed, Draw::source_port, stream);
    workloads.push_back({spec.pattern->build(), static_cast<QpId>(queue_pairs.size())});
    const Time timeout = spec.pattern->traits().timeout;
    for (const Connection& link : workloads.back().graph.connections()) {
      const auto port = static_cast<uint16_t>(kFirstSourcePort + draws.below(kSourcePorts));
      const bool within_host = topology.host_of(link.from) == topology.host_of(link.to);
      // Bonded NICs share the connections by their ports.
      const uint32_t choice = link.nic.value_or(port);
      const RankId exit = spec.pxn || within_host ? link.to : link.from;
      const PortId from = nic_on_rail_of(topology, link.from, exit, choice);
      const PortId to = nic_on_rail_of(topology, link.to, link.to, choice);
      queue_pairs.push_back(
          {from, to, port, spec.traffic_class, within_host, link.from, link.to, timeout});
      queue_pairs.push_back(
          {to, from, port, spec.traffic_class, within_host, link.to, link.from, timeout});
    }
    spec.pattern->adjust(std::span(queue_pairs).subspan(workloads.back().first_qp));
    add_trees(topology, *this);
  }
}

void TrafficPlan::add_spare_connections(const Topology& topology, uint32_t count) {
  const PortId any = topology.node(0).ports.front();
  queue_pairs.resize(queue_pairs.size() + size_t{2} * count, {.nic = any,
                                                              .peer_nic = any,
                                                              .udp_source_port = 0,
                                                              .traffic_class = 0,
                                                              .within_host = true,
                                                              .is_programs = true});
}

}  // namespace weir
