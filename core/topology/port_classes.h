// What each port does with a class, once the policy's `by_port` is counted.
#pragma once

#include "weir/core/config/policy.h"
#include "weir/core/topology/topology.h"

namespace weir {

PortPlace place_of(const Topology& topology, PortId port);

// The class whose settings this one's packets get there. A NIC has no exceptions.
TrafficClass class_at(const Policy& policy, const TrafficClass& traffic_class,
                      const Topology& topology, PortId port);
Thresholds initial_thresholds(const Policy& policy, const TrafficClass& traffic_class,
                              const Topology& topology, PortId port);
// The priorities whose pauses do not stop this port, since one end of its link has the class lossy
// or in another priority.
PriorityMask unpaused_priorities(const Policy& policy, const Topology& topology, PortId port);

}  // namespace weir
