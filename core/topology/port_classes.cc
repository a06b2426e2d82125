#include "weir/core/topology/port_classes.h"

namespace weir {

PortPlace place_of(const Topology& topology, PortId port) {
  return {topology.owner_name(port), topology.port_label(port),
          topology.owner_name(far_port(port))};
}

TrafficClass class_at(const Policy& policy, const TrafficClass& traffic_class,
                      const Topology& topology, PortId port) {
  if (policy.by_port.empty() || topology.is_nic(port)) return traffic_class;
  return policy.class_at(traffic_class, place_of(topology, port));
}

Thresholds initial_thresholds(const Policy& policy, const TrafficClass& traffic_class,
                              const Topology& topology, PortId port) {
  constexpr Bytes kDeeperThanAnyQueue = 2_GB;
  const TrafficClass here = class_at(policy, traffic_class, topology, port);
  Thresholds thresholds = initial_thresholds(here, topology.port(port).link.rate);
  if (traffic_class.marks && !here.marks) thresholds.kmin = thresholds.kmax = kDeeperThanAnyQueue;
  return thresholds;
}

PriorityMask unpaused_priorities(const Policy& policy, const Topology& topology, PortId port) {
  PriorityMask unpaused = 0;
  if (policy.by_port.empty()) return unpaused;
  for (const TrafficClass& each : policy.classes) {
    const TrafficClass here = class_at(policy, each, topology, port);
    const TrafficClass there = class_at(policy, each, topology, far_port(port));
    if (each.lossless && !(here.lossless && there.lossless && here.priority == there.priority))
      unpaused |= mask_of(each.priority);
  }
  return unpaused;
}

}  // namespace weir
