// How a fabric's buffers are divided.
#pragma once

#include "weir/core/topology/fabric_config.h"

namespace weir {

// The priorities that switches keep lossless by PFC.
PriorityMask paused_priorities(const FabricConfig& fabric);
Bytes headroom_of(const FabricConfig& fabric, const TrafficClass& traffic_class, PortId port);
// What remains of a switch's buffer once every lossless ingress has its reserve and headroom.
Bytes shared_pool_size(const FabricConfig& fabric, NodeId node);
// Whether all of a switch's ports can pause at once, and lose nothing.
bool is_sure_of_headroom(const FabricConfig& fabric, NodeId node);

// How many virtual lanes a fabric's links have.
int64_t lane_count(const FabricConfig& fabric);

// What each virtual lane of a port can receive. Unless the scenario says, it is 128 KiB, or more
// where a link needs that to stay busy; and never more than its share of the switch's buffer.
Bytes lane_buffer(const FabricConfig& fabric, PortId port);

}  // namespace weir
