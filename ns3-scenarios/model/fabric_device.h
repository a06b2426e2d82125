#pragma once

#include <ns3/mac48-address.h>
#include <ns3/net-device.h>
#include <ns3/node.h>
#include <ns3/traced-callback.h>

#include "weir/core/link/port.h"
#include "weir/ns3-scenarios/model/fabric_channel.h"
#include "weir/ns3-scenarios/model/ns3_engine.h"
#include "weir/ns3-scenarios/model/queue_thresholds.h"

namespace weir::sim {

// A NIC or a switch port. It carries weir::Packet by value, because ns3::Packet allocates several
// times a hop; so ns-3's own protocol stacks cannot send through it.
class FabricDevice final : public ns3::NetDevice, public Wire {
 public:
  using PacketCallback = void (*)(const Packet& packet);
  using DropCallback = void (*)(const Packet& packet, DropReason reason);

  static ns3::TypeId GetTypeId();

  FabricDevice(PortId id, Ns3Engine& engine);

  void Attach(ns3::Ptr<FabricChannel> channel, FabricDevice& peer);
  void Serve(Port& port, bool is_traced);

  void carry(Time now, Time arrival, const Packet& packet, Channel& channel) override;
  void dropped(const Packet& packet, DropReason reason) override { drop_trace_(packet, reason); }
  void arrive(Time now, const Packet& packet) override;

  void SetIfIndex(uint32_t index) override { index_ = index; }
  uint32_t GetIfIndex() const override { return index_; }
  ns3::Ptr<ns3::Channel> GetChannel() const override { return channel_; }
  ns3::Ptr<ns3::Node> GetNode() const override { return node_; }
  void SetNode(ns3::Ptr<ns3::Node> node) override { node_ = node; }
  void SetAddress(ns3::Address address) override;
  ns3::Address GetAddress() const override { return address_; }
  bool IsLinkUp() const override { return !port_->is_down(); }
  bool IsPointToPoint() const override { return true; }

  // The rest serves protocol stacks, and declines.
  bool SetMtu(uint16_t /*mtu*/) override { return false; }
  uint16_t GetMtu() const override { return 0; }
  void AddLinkChangeCallback(ns3::Callback<void> /*callback*/) override {}
  bool IsBroadcast() const override { return false; }
  ns3::Address GetBroadcast() const override { return {}; }
  bool IsMulticast() const override { return false; }
  ns3::Address GetMulticast(ns3::Ipv4Address /*group*/) const override { return {}; }
  ns3::Address GetMulticast(ns3::Ipv6Address /*group*/) const override { return {}; }
  bool IsBridge() const override { return false; }
  bool NeedsArp() const override { return false; }
  bool SupportsSendFrom() const override { return false; }
  bool Send(ns3::Ptr<ns3::Packet> /*packet*/, const ns3::Address& /*to*/,
            uint16_t /*protocol*/) override {
    return false;
  }
  bool SendFrom(ns3::Ptr<ns3::Packet> /*packet*/, const ns3::Address& /*from*/,
                const ns3::Address& /*to*/, uint16_t /*protocol*/) override {
    return false;
  }
  void SetReceiveCallback(ReceiveCallback /*callback*/) override {}
  void SetPromiscReceiveCallback(PromiscReceiveCallback /*callback*/) override {}

 private:
  void DoDispose() override;
  std::size_t GetNQueues() const;
  ns3::Ptr<QueueThresholds> GetQueue(std::size_t priority) const;

  FabricDevice* peer_ = nullptr;
  Port* port_ = nullptr;
  Ns3Engine& engine_;
  ns3::TracedCallback<const Packet&> tx_trace_;
  ns3::TracedCallback<const Packet&> rx_trace_;
  ns3::TracedCallback<const Packet&, DropReason> drop_trace_;
  ns3::Ptr<FabricChannel> channel_;
  ns3::Ptr<ns3::Node> node_;
  ns3::Mac48Address address_;
  uint32_t index_ = 0;
  bool is_traced_ = true;
};

}  // namespace weir::sim
