#include "weir/core/fabric/fabric.h"

namespace weir {

Fabric::Fabric(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs,
               Backend& backend, MessageListener& listener)
    : routing_(scenario.topology),
      transport_context_{scenario.transport, backend.scheduler(), listener, {}},
      queue_pairs_(queue_pairs.size()),
      ports_(scenario.topology.port_count()) {
  const Topology& topology = scenario.topology;
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    if (!topology.is_host(node)) switches_.emplace_back(scenario, node, routing_, ports_);
    for (const PortId id : topology.node(node).ports) {
      if (topology.is_host(node)) {
        ports_[id] = std::make_unique<Nic>(scenario, id, queue_pairs_, backend);
      } else {
        ports_[id] = std::make_unique<SwitchPort>(scenario, id, switches_.back(), backend);
      }
    }
  }
  for (QpId qp = 0; qp < queue_pairs.size(); ++qp) {
    const QueuePairSpec& spec = queue_pairs[qp];
    queue_pairs_[qp].priority = scenario.policy.classes[spec.traffic_class].priority;
    queue_pairs_[qp].transport =
        std::make_unique<RcTransport>(qp, spec, transport_context_, nic(spec.nic));
  }
}

void Fabric::take_down(PortId link_end) {
  port(link_end).take_down();
  port(far_port(link_end)).take_down();
  routing_.take_down(link_end);
}

}  // namespace weir
