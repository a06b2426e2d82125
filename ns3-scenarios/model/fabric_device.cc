#include "weir/ns3-scenarios/model/fabric_device.h"

#include <ns3/object-vector.h>

#include "weir/core/topology/addresses.h"

namespace weir::sim {

ns3::TypeId FabricDevice::GetTypeId() {
  static const ns3::TypeId id =
      ns3::TypeId("weir::FabricDevice")
          .SetParent<ns3::NetDevice>()
          .SetGroupName("Weir")
          .AddAttribute(
              "Queues", "A switch port's thresholds, by priority.", ns3::TypeId::ATTR_GET,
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
                          "weir::sim::FabricDevice::DropCallback");
  return id;
}

FabricDevice::FabricDevice(PortId id, Ns3Engine& engine) : engine_(engine) {
  address_.CopyFrom(mac_address(id).data());
}

void FabricDevice::Attach(ns3::Ptr<FabricChannel> channel, FabricDevice& peer) {
  channel_ = channel;
  peer_ = &peer;
}

void FabricDevice::Serve(Port& port, bool is_traced) {
  port_ = &port;
  is_traced_ = is_traced;
  port.attach(*this);
}

void FabricDevice::carry(Time /*now*/, Time arrival, const Packet& packet, Channel& channel) {
  if (is_traced_) tx_trace_(packet);
  channel.send(arrival, packet);
  engine_.schedule_arrival(peer_->port_->scheduler(), arrival);
}

void FabricDevice::arrive(Time now, const Packet& packet) {
  if (is_traced_) rx_trace_(packet);
  port_->arrive(now, packet);
}

void FabricDevice::SetAddress(ns3::Address address) {
  address_ = ns3::Mac48Address::ConvertFrom(address);
}

std::size_t FabricDevice::GetNQueues() const {
  return dynamic_cast<SwitchPort*>(port_) != nullptr ? kPriorities : 0;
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
