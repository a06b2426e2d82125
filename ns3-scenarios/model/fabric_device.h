#pragma once

#include <ns3/mac48-address.h>
#include <ns3/net-device.h>
#include <ns3/node.h>
#include <ns3/traced-callback.h>

#include "weir/core/link/port.h"
#include "weir/ns3-scenarios/model/fabric_channel.h"
#include "weir/ns3-scenarios/model/fabric_context.h"
#include "weir/ns3-scenarios/model/queue_thresholds.h"

namespace weir::sim {

// What a NIC and a switch port have in common: one end of a link, between the model's port and its
// channel. Its trace sources give the model's packets, which are all that most frames ever are.
class FabricDevice : public ns3::NetDevice, public Wire {
 public:
  using PacketCallback = void (*)(const Packet& packet);
  using DropCallback = void (*)(const Packet& packet, DropReason reason);
  using PauseCallback = void (*)(Priority priority, ns3::Time duration);

  static ns3::TypeId GetTypeId();

  PortId port_id() const { return id_; }
  // The ns-3 packet for which a traced one stands, as its host sent it. Null if there is none.
  ns3::Ptr<const ns3::Packet> payload_of(const Packet& packet) const;

  // These three are for the helper.
  void Attach(ns3::Ptr<FabricChannel> channel, FabricDevice& peer);
  void Serve(Port& port);
  void EnableFrameTraces() { is_traced_ = true; }

  void carry(Time now, Time arrival, const Packet& packet, Channel& channel) override;
  void dropped(const Packet& packet, DropReason reason) override;
  void arrive(Time now, const Packet& packet) final;
  void impairments_changed() final;

  void SetIfIndex(uint32_t index) final { index_ = index; }
  uint32_t GetIfIndex() const final { return index_; }
  ns3::Ptr<ns3::Channel> GetChannel() const final { return channel_; }
  ns3::Ptr<ns3::Node> GetNode() const final { return node_; }
  void SetNode(ns3::Ptr<ns3::Node> node) final { node_ = node; }
  void SetAddress(ns3::Address address) final;
  ns3::Address GetAddress() const final { return mac_of(id_); }
  bool SetMtu(uint16_t mtu) override { return mtu == GetMtu(); }
  uint16_t GetMtu() const override;
  bool IsLinkUp() const final { return is_up_; }
  void AddLinkChangeCallback(ns3::Callback<void> callback) final {
    link_changes_.ConnectWithoutContext(callback);
  }
  bool IsPointToPoint() const final { return true; }
  bool IsBridge() const final { return false; }
  bool NeedsArp() const final { return false; }
  // Without ARP, IP gives every packet the broadcast address.
  ns3::Address GetBroadcast() const final { return ns3::Mac48Address::GetBroadcast(); }
  bool IsBroadcast() const final { return false; }
  bool IsMulticast() const final { return false; }
  ns3::Address GetMulticast(ns3::Ipv4Address group) const final {
    return ns3::Mac48Address::GetMulticast(group);
  }
  ns3::Address GetMulticast(ns3::Ipv6Address group) const final {
    return ns3::Mac48Address::GetMulticast(group);
  }
  bool SupportsSendFrom() const final { return false; }
  bool SendFrom(ns3::Ptr<ns3::Packet> /*packet*/, const ns3::Address& /*from*/,
                const ns3::Address& /*to*/, uint16_t /*protocol*/) final {
    return false;
  }

 protected:
  FabricDevice(PortId id, FabricContext& context) : context_(context), id_(id) {}

  static ns3::Mac48Address mac_of(PortId port);
  FabricContext& context() const { return context_; }
  Port& port() const { return *port_; }
  bool is_traced() const { return is_traced_; }
  void DoDispose() override;

 private:
  void trace_arrival(const Packet& packet);
  std::size_t GetNQueues() const;
  ns3::Ptr<QueueThresholds> GetQueue(std::size_t priority) const;

  FabricContext& context_;
  FabricDevice* peer_ = nullptr;
  Port* port_ = nullptr;
  bool is_traced_ = false;
  bool is_up_ = true;
  PortId id_;
  uint32_t index_ = 0;
  ns3::TracedCallback<const Packet&> tx_trace_;
  ns3::TracedCallback<const Packet&> rx_trace_;
  ns3::TracedCallback<const Packet&, DropReason> drop_trace_;
  ns3::TracedCallback<Priority, ns3::Time> pause_trace_;
  ns3::TracedCallback<> link_changes_;
  ns3::Ptr<FabricChannel> channel_;
  ns3::Ptr<ns3::Node> node_;
};

}  // namespace weir::sim
