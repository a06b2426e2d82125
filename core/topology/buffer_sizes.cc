#include "weir/core/topology/buffer_sizes.h"

#include <algorithm>
#include <bit>

namespace weir {

Bytes headroom_of(const FabricConfig& fabric, const TrafficClass& traffic_class, PortId port) {
  const LinkSpec& link = fabric.topology.port(port).link;
  return traffic_class.tuning_at(link.rate).pfc.headroom.value_or(required_headroom(
      link.rate, fabric.topology.round_trip(port), fabric.transport.largest_frame()));
}

PriorityMask paused_priorities(const FabricConfig& fabric) {
  return fabric.transport.kind == TransportKind::roce ? fabric.policy.lossless_priorities()
                                                      : PriorityMask{0};
}

Bytes shared_pool_size(const FabricConfig& fabric, NodeId node) {
  Bytes pool = fabric.switch_buffer;
  for (const PortId port : fabric.topology.node(node).ports) {
    for (const TrafficClass& traffic_class : fabric.policy.classes) {
      if ((paused_priorities(fabric) & mask_of(traffic_class.priority)) == 0) continue;
      pool -= (kIngressReserve + headroom_of(fabric, traffic_class, port)) *
              std::popcount(fabric.switching.lanes_of(mask_of(traffic_class.priority)));
    }
  }
  return pool;
}

int64_t lane_count(const FabricConfig& fabric) {
  return std::popcount(fabric.switching.lanes_of(fabric.policy.lossless_priorities()));
}

Bytes lane_buffer(const FabricConfig& fabric, PortId port) {
  constexpr Bytes kUsualLaneBuffer = 128_KiB;
  if (const std::optional<Bytes> given = fabric.transport.infiniband.lane_buffer) return *given;
  const Topology& topology = fabric.topology;
  const Bytes wanted = std::max(
      kUsualLaneBuffer, bytes_sent_in(topology.round_trip(port), topology.port(port).link.rate) +
                            (fabric.transport.largest_frame() + kCreditBlock) * 4);
  if (topology.is_nic(port)) return wanted;
  const auto ports = std::ssize(topology.node(topology.port(port).node).ports);
  return std::min(wanted, fabric.switch_buffer / (ports * lane_count(fabric)));
}

}  // namespace weir
