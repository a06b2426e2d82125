#pragma once

#include <ns3/node.h>

#include "weir/core/topology/topology.h"

namespace weir::sim {

// Gives a host ns-3's IPv4 stack, the fabric's addresses and static routes, but no queue discs. The
// node's first devices are its NICs.
void install_ipv4(const Topology& topology, NodeId host, const ns3::Ptr<ns3::Node>& node);

}  // namespace weir::sim
