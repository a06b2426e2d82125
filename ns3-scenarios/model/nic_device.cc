#include "weir/ns3-scenarios/model/nic_device.h"

#include <fmt/format.h>
#include <ns3/ipv4-header.h>
#include <ns3/ipv4-queue-disc-item.h>
#include <ns3/uinteger.h>

#include <algorithm>
#include <utility>

#include "weir/core/error.h"
#include "weir/core/topology/addresses.h"
#include "weir/core/topology/routing.h"
#include "weir/core/wire/ip_frame.h"

namespace weir::sim {

// So that Config::SetDefault knows it before there is a fabric.
NS_OBJECT_ENSURE_REGISTERED(NicDevice);

void refuse_infiniband(const Scenario& scenario) {
  if (scenario.transport.kind != TransportKind::infiniband) return;
  throw InputError(
      "an InfiniBand fabric cannot carry ns-3's packets, which are Ethernet frames; use another "
      "transport.kind");
}

ns3::TypeId NicDevice::GetTypeId() {
  static const ns3::TypeId id =
      ns3::TypeId("weir::NicDevice")
          .SetParent<FabricDevice>()
          .SetGroupName("Weir")
          .AddAttribute("TxQueueBytes", "A priority's transmit queue stops when it holds so much.",
                        ns3::UintegerValue(65'536),
                        ns3::MakeUintegerAccessor(&NicDevice::queue_bytes_),
                        ns3::MakeUintegerChecker<uint32_t>(1, 8'000'000));
  return id;
}

NicDevice::NicDevice(PortId id, FabricContext& shared)
    : FabricDevice(id, shared), mtu_(FabricDevice::GetMtu()) {
  shared.addresses.add(id, *this);
}

void NicDevice::NotifyConstructionCompleted() {
  queues_ = ns3::CreateObjectWithAttributes<ns3::NetDeviceQueueInterface>(
      "NTxQueues", ns3::UintegerValue(kPriorities));
  queues_->SetSelectQueueCallback(
      [this](ns3::Ptr<ns3::QueueItem> item) { return select_queue(*item); });
  AggregateObject(queues_);
}

void NicDevice::DoDispose() {
  queues_ = nullptr;
  receive_.Nullify();
  receive_promiscuously_.Nullify();
  FabricDevice::DoDispose();
}

bool NicDevice::SetMtu(uint16_t mtu) {
  constexpr uint16_t kLeastOfIpv4 = 68;
  const uint16_t most = FabricDevice::GetMtu();
  // The workloads' own segments must not be cut into fragments.
  if (mtu > most || mtu < (context().claim ? most : kLeastOfIpv4)) return false;
  mtu_ = mtu;
  return true;
}

uint8_t NicDevice::dscp_for(const IpFlow& flow) const {
  const TrafficClass* chosen = classify(context().scenario.policy, flow);
  return chosen == nullptr ? dscp_of(flow.tos) : chosen->dscp;
}

std::size_t NicDevice::select_queue(const ns3::QueueItem& item) const {
  const auto* ip = dynamic_cast<const ns3::Ipv4QueueDiscItem*>(&item);
  if (ip == nullptr) return 0;
  ns3::Packet whole = *ip->GetPacket();
  whole.AddHeader(ip->GetHeader());
  return context().scenario.policy.priority_of_dscp(dscp_for(IpFlow::of(whole).value()));
}

bool NicDevice::Send(ns3::Ptr<ns3::Packet> packet, const ns3::Address& to, uint16_t protocol) {
  constexpr uint16_t kIpv6 = 0x86dd;
  const Scenario& scenario = context().scenario;
  refuse_infiniband(scenario);
  if (protocol == kIpv6) throw InputError("the fabric does not carry IPv6; use IPv4 on its NICs");
  if (packet->GetSize() > mtu_ || context().engine.is_stopped()) return false;

  Payload payload{packet, port_id(), protocol};
  Packet carrier;
  const std::optional<IpFlow> flow = protocol == kIpv4 ? IpFlow::of(*packet) : std::nullopt;
  if (flow) {
    payload.tos = flow->tos;
    payload.dscp = dscp_of(flow->tos);
    if (context().claim && context().claim(*flow, payload)) return true;
    payload.dscp = dscp_for(*flow);
    carrier.priority = scenario.policy.priority_of_dscp(payload.dscp);
    carrier.ecn = ecn_of(flow->tos);
  } else if (protocol == kIpv4) {
    return false;
  }
  carrier.qp = kNoQp;
  carrier.destination = find_destination(to, flow);
  carrier.path_hash = flow ? flow->hash() : path_hash(port_id(), carrier.destination, protocol);
  carrier.set_size(std::max(kMinimumFrame, Bytes(kIp) + Bytes(packet->GetSize()) + kFcs));
  return send_guest(carrier, payload);
}

PortId NicDevice::find_destination(const ns3::Address& to, const std::optional<IpFlow>& flow) {
  if (!ns3::Mac48Address::IsMatchingType(to)) return kNoPort;
  const ns3::Mac48Address address = ns3::Mac48Address::ConvertFrom(to);
  if (flow && address.IsBroadcast())
    return context().addresses.next_hop(*this, ns3::Ipv4Address(flow->destination));
  MacAddress bytes{};
  address.CopyTo(bytes.data());
  return nic_with_mac_address(context().scenario.topology, bytes).value_or(kNoPort);
}

bool NicDevice::send_guest(Packet& carrier, const Payload& payload) {
  for (const TrafficClass& each : context().scenario.policy.classes) {
    if (each.priority == carrier.priority && each.max_flow_rate) {
      throw InputError(
          fmt::format("class '{}' has a max_flow_rate, which does not act on ns-3's packets; use "
                      "max_rate, or put them in another class",
                      each.name));
    }
  }
  const Time now = context().engine.now();
  if (const auto announce = std::exchange(context().on_first_guest, nullptr))
    nic().scheduler().report(now, announce);
  context().payloads.load(carrier, payload);

  const ns3::Ptr<ns3::NetDeviceQueue> queue = queues_->GetTxQueue(carrier.priority);
  const auto is_full = [&] { return nic().guest_backlog(carrier.priority) >= Bytes(queue_bytes_); };
  queue->NotifyQueuedBytes(carrier.frame_bytes);
  if (carrier.destination == kNoPort || is_full()) {
    nic().drop(carrier,
               carrier.destination == kNoPort ? DropReason::no_route : DropReason::queue_full);
    return false;
  }
  nic().send_guest(now, carrier);
  if (is_full()) queue->Stop();
  return true;
}

void NicDevice::make_room(const Packet& left) {
  const ns3::Ptr<ns3::NetDeviceQueue> queue = queues_->GetTxQueue(left.priority);
  queue->NotifyTransmittedBytes(left.frame_bytes);
  if (nic().guest_backlog(left.priority) < Bytes(queue_bytes_)) queue->Wake();
}

void NicDevice::carry(Time now, Time arrival, const Packet& packet, Channel& channel) {
  FabricDevice::carry(now, arrival, packet, channel);
  if (packet.qp == kNoQp) make_room(packet);
}

void NicDevice::dropped(const Packet& packet, DropReason reason) {
  FabricDevice::dropped(packet, reason);
  if (packet.qp == kNoQp && reason != DropReason::receiver_full) make_room(packet);
}

void NicDevice::hand_up(const Packet& carrier) {
  const Payload payload = context().payloads.unload(carrier);
  const ns3::Ptr<ns3::Packet> packet = payload.packet->Copy();  // its sender may have kept it
  if (const uint8_t tos = payload.tos_in(carrier); tos != payload.tos) {
    ns3::Ipv4Header header;
    packet->RemoveHeader(header);
    header.SetTos(tos);
    if (ns3::Node::ChecksumEnabled()) header.EnableChecksum();
    packet->AddHeader(header);
  }
  const ns3::Address from = mac_of(payload.source);
  if (!receive_promiscuously_.IsNull())
    receive_promiscuously_(this, packet, payload.ether_type, from, GetAddress(), PACKET_HOST);
  if (!receive_.IsNull()) receive_(this, packet, payload.ether_type, from);
}

}  // namespace weir::sim
