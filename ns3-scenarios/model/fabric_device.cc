#include "weir/ns3-scenarios/model/fabric_device.h"

#include <ns3/object-vector.h>
#include <ns3/uinteger.h>

#include <algorithm>
#include <utility>

#include "weir/core/error.h"
#include "weir/core/link/pfc.h"
#include "weir/core/topology/addresses.h"
#include "weir/core/wire/ip_frame.h"

namespace weir::sim {

ns3::TypeId FabricDevice::GetTypeId() {
  static const ns3::TypeId id =
      ns3::TypeId("weir::FabricDevice")
          .SetParent<ns3::NetDevice>()
          .SetGroupName("Weir")
          .AddAttribute("Mtu", "The largest packet in a frame. A NIC's can be lowered.",
                        ns3::TypeId::ATTR_GET | ns3::TypeId::ATTR_SET, ns3::UintegerValue(),
                        ns3::MakeUintegerAccessor(&FabricDevice::SetMtu, &FabricDevice::GetMtu),
                        ns3::MakeUintegerChecker<uint16_t>())
          .AddAttribute(
              "Queues", "A switch port's queues, by priority.", ns3::TypeId::ATTR_GET,
              ns3::ObjectVectorValue(),
              ns3::MakeObjectVectorAccessor(&FabricDevice::GetQueue, &FabricDevice::GetNQueues),
              ns3::MakeObjectVectorChecker<QueueThresholds>())
          .AddTraceSource("Tx", "A frame starts to leave.",
                          ns3::MakeTraceSourceAccessor(&FabricDevice::tx_trace_),
                          "weir::sim::FabricDevice::PacketCallback")
          .AddTraceSource("Rx", "A frame has arrived.",
                          ns3::MakeTraceSourceAccessor(&FabricDevice::rx_trace_),
                          "weir::sim::FabricDevice::PacketCallback")
          .AddTraceSource("Drop", "A frame is dropped, for the reason given.",
                          ns3::MakeTraceSourceAccessor(&FabricDevice::drop_trace_),
                          "weir::sim::FabricDevice::DropCallback")
          .AddTraceSource("Pause", "The peer pauses a priority for so long. 0 resumes it.",
                          ns3::MakeTraceSourceAccessor(&FabricDevice::pause_trace_),
                          "weir::sim::FabricDevice::PauseCallback");
  return id;
}

ns3::Ptr<const ns3::Packet> FabricDevice::payload_of(const Packet& packet) const {
  const Payload* payload = context_.payloads.find(packet);
  return payload == nullptr ? nullptr : payload->packet;
}

void FabricDevice::Attach(ns3::Ptr<FabricChannel> channel, FabricDevice& peer) {
  channel_ = channel;
  peer_ = &peer;
}

void FabricDevice::Serve(Port& port) {
  port_ = &port;
  port.attach(*this);
}

void FabricDevice::carry(Time /*now*/, Time arrival, const Packet& packet, Channel& channel) {
  if (is_traced_) tx_trace_(packet);
  channel.send(arrival, packet);
  context_.engine.schedule_arrival(peer_->port_->scheduler(), arrival);
}

void FabricDevice::dropped(const Packet& packet, DropReason reason) {
  drop_trace_(packet, reason);
  context_.payloads.drop(packet);
}

void FabricDevice::arrive(Time now, const Packet& packet) {
  if (is_traced_) trace_arrival(packet);
  port_->arrive(now, packet);
}

void FabricDevice::trace_arrival(const Packet& packet) {
  rx_trace_(packet);
  if (packet.kind != PacketKind::flow_control ||
      context_.scenario.transport.kind == TransportKind::infiniband)
    return;
  const auto quanta = packet.header<PauseQuanta>();
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((packet.controlled & mask_of(priority)) != 0)
      pause_trace_(priority, to_ns3(pause_duration(quanta[priority], port_->link().rate)));
  }
}

void FabricDevice::impairments_changed() {
  if (std::exchange(is_up_, !port_->is_down()) == port_->is_down()) link_changes_();
}

ns3::Mac48Address FabricDevice::mac_of(PortId port) {
  ns3::Mac48Address address;
  address.CopyFrom(mac_address(port).data());
  return address;
}

void FabricDevice::SetAddress(ns3::Address address) {
  if (address != GetAddress())
    throw InputError("a fabric's MAC addresses follow from its ports; use GetAddress() instead");
}

// Buffers and headroom are laid out for the transport's frames.
uint16_t FabricDevice::GetMtu() const {
  constexpr Bytes kIpAndTcpHeaders = 40_B;
  const TransportSettings& transport = context_.scenario.transport;
  const Bytes in_frame = transport.largest_frame() - transport.trailer - Bytes(kIp) - kFcs;
  return static_cast<uint16_t>(std::max(in_frame, transport.mtu + kIpAndTcpHeaders).count());
}

std::size_t FabricDevice::GetNQueues() const {
  return context_.scenario.topology.is_nic(id_) ? 0 : kPriorities;
}

// Made on request: a large fabric has millions of queues, and few are ever asked for.
ns3::Ptr<QueueThresholds> FabricDevice::GetQueue(std::size_t priority) const {
  return ns3::CreateObject<QueueThresholds>(static_cast<SwitchPort&>(*port_),
                                            static_cast<Priority>(priority));
}

void FabricDevice::DoDispose() {
  channel_ = nullptr;
  node_ = nullptr;
  ns3::NetDevice::DoDispose();
}

}  // namespace weir::sim
