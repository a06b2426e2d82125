#include "weir/core/topology/buffer_sizes.h"

#include <algorithm>
#include <bit>

#include "weir/core/topology/port_classes.h"

namespace weir {
namespace {

Bytes needed_in_model(const FabricConfig& fabric, PortId port) {
  return required_headroom(fabric.topology.port(port).link.rate, fabric.topology.round_trip(port),
                           fabric.transport.largest_frame());
}

// Calls `visit` with each lossless class of each port, and the number of its lanes.
template <class Visit>
void for_each_ingress(const FabricConfig& fabric, NodeId node, const Visit& visit) {
  for (const TrafficClass& traffic_class : fabric.policy.classes) {
    const PriorityMask priority = mask_of(traffic_class.priority);
    if ((paused_priorities(fabric) & priority) == 0) continue;
    for (const PortId port : fabric.topology.node(node).ports)
      visit(traffic_class, port, std::popcount(fabric.switching.lanes_of(priority)));
  }
}

}  // namespace

Bytes headroom_of(const FabricConfig& fabric, const TrafficClass& traffic_class, PortId port) {
  const Topology& topology = fabric.topology;
  const TrafficClass here = class_at(fabric.policy, traffic_class, topology, port);
  if (traffic_class.lossless && !here.lossless) return 0_B;
  const Rate rate = topology.port(port).link.rate;
  if (const std::optional<Bytes> given = here.tuning_at(rate).pfc.headroom) return *given;
  const Chip* chip = fabric.memory_of(topology.port(port).node).chip;
  if (chip == nullptr) return needed_in_model(fabric, port);
  return std::max(
      needed_in_model(fabric, port),
      size_headroom(*chip, rate, topology.round_trip(port), fabric.transport.largest_frame())
          .total);
}

PriorityMask paused_priorities(const FabricConfig& fabric) {
  return fabric.transport.kind == TransportKind::roce ? fabric.policy.lossless_priorities()
                                                      : PriorityMask{0};
}

Bytes shared_pool_size(const FabricConfig& fabric, NodeId node) {
  const SwitchMemory& memory = fabric.memory_of(node);
  Bytes pool = memory.size - memory.shared_headroom.value_or(0_B);
  for_each_ingress(fabric, node, [&](const TrafficClass& traffic_class, PortId port, int lanes) {
    pool -= kIngressReserve * lanes;
    if (!memory.shared_headroom) pool -= headroom_of(fabric, traffic_class, port) * lanes;
  });
  return pool;
}

bool is_sure_of_headroom(const FabricConfig& fabric, NodeId node) {
  bool is_sure = true;
  Bytes all;
  for_each_ingress(fabric, node, [&](const TrafficClass& traffic_class, PortId port, int lanes) {
    const Bytes needed = needed_in_model(fabric, port);
    all += needed * lanes;
    is_sure = is_sure && headroom_of(fabric, traffic_class, port) >= needed &&
              unpaused_priorities(fabric.policy, fabric.topology, port) == 0;
  });
  return is_sure && all <= fabric.memory_of(node).shared_headroom.value_or(all);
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
  return std::min(wanted,
                  fabric.memory_of(topology.port(port).node).size / (ports * lane_count(fabric)));
}

}  // namespace weir
