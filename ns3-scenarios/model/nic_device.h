#pragma once

#include <ns3/net-device-queue-interface.h>

#include "weir/core/nic/nic.h"
#include "weir/ns3-scenarios/model/fabric_device.h"

namespace weir::sim {

// Throws InputError if the fabric is one.
void refuse_infiniband(const Scenario& scenario);

// A host's NIC. What ns-3 sends through it crosses the fabric as guest packets, beside those of the
// workloads. It has a transmit queue for each priority, so that a pause stops no other.
class NicDevice final : public FabricDevice {
 public:
  static ns3::TypeId GetTypeId();

  NicDevice(PortId id, FabricContext& shared);

  // Gives the node the ns-3 packet for which this one has travelled.
  void hand_up(const Packet& carrier);

  void carry(Time now, Time arrival, const Packet& packet, Channel& channel) override;
  void dropped(const Packet& packet, DropReason reason) override;

  // `to` is a NIC's address, or for IPv4 the broadcast address. False if the packet is dropped.
  // Throws InputError for what the scenario's fabric cannot carry.
  bool Send(ns3::Ptr<ns3::Packet> packet, const ns3::Address& to, uint16_t protocol) override;
  bool SetMtu(uint16_t mtu) override;
  uint16_t GetMtu() const override { return mtu_; }
  void SetReceiveCallback(ReceiveCallback callback) override { receive_ = callback; }
  void SetPromiscReceiveCallback(PromiscReceiveCallback callback) override {
    receive_promiscuously_ = callback;
  }

 private:
  void NotifyConstructionCompleted() override;
  void DoDispose() override;
  Nic& nic() const { return static_cast<Nic&>(port()); }
  uint8_t dscp_for(const IpFlow& flow) const;
  std::size_t select_queue(const ns3::QueueItem& item) const;
  PortId find_destination(const ns3::Address& to, const std::optional<IpFlow>& flow);
  bool send_guest(Packet& carrier, const Payload& payload);
  void make_room(const Packet& left);

  uint16_t mtu_;
  uint32_t queue_bytes_ = 0;
  ns3::Ptr<ns3::NetDeviceQueueInterface> queues_;
  ReceiveCallback receive_;
  PromiscReceiveCallback receive_promiscuously_;
};

}  // namespace weir::sim
