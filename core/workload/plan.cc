#include "weir/core/workload/plan.h"

#include "weir/core/random.h"

namespace weir {
namespace {

// RoCEv2 draws its UDP source ports, which give ECMP its entropy, from the top 16,384.
constexpr uint64_t kFirstSourcePort = 0xc000;
constexpr uint64_t kSourcePorts = 0x4000;

PortId nic_on_rail(const Topology& topology, NodeId host, uint32_t rail) {
  const std::vector<PortId>& nics = topology.node(host).ports;
  return nics[rail % nics.size()];
}

}  // namespace

TrafficPlan::TrafficPlan(const Scenario& scenario) {
  for (const WorkloadSpec& spec : scenario.workloads) {
    RandomStream draws(scenario.seed, Draw::source_port, workloads.size());
    workloads.push_back({spec.pattern->build(), static_cast<QpId>(queue_pairs.size())});
    for (const Connection& connection : workloads.back().graph.connections()) {
      const PortId from = nic_on_rail(scenario.topology, connection.from, connection.rail);
      const PortId to = nic_on_rail(scenario.topology, connection.to, connection.rail);
      const auto port = static_cast<uint16_t>(kFirstSourcePort + draws.next() % kSourcePorts);
      queue_pairs.push_back({from, to, port, spec.traffic_class});
      queue_pairs.push_back({to, from, port, spec.traffic_class});
    }
  }
}

}  // namespace weir
