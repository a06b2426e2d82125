#include "weir/ns3-scenarios/model/capture.h"

#include <fmt/format.h>
#include <ns3/boolean.h>
#include <ns3/object-factory.h>
#include <ns3/simulator.h>
#include <ns3/trace-helper.h>

#include <algorithm>

#include "weir/core/big_endian.h"
#include "weir/core/error.h"
#include "weir/core/wire/ip_frame.h"
#include "weir/core/wire/pause_frame.h"

namespace weir::sim {
namespace {

void check_pcap(const ns3::PcapFileWrapper& pcap, const std::string& path) {
  if (!pcap.Fail()) return;
  throw RunError(fmt::format(
      "cannot write the capture {}; check that its folder exists and has room, and that the limit "
      "on open files allows one for each device",
      path));
}

}  // namespace

Capture::Capture(const FabricContext& context, const TrafficPlan& plan, Fabric& fabric,
                 SimulatedHosts& hosts)
    : context_(context),
      plan_(plan),
      fabric_(fabric),
      hosts_(hosts),
      codec_(context.scenario, plan.queue_pairs) {}

void Capture::add(FabricDevice& device, const std::string& path) {
  // ns-3's default is microseconds, in one of which a link may carry hundreds of frames.
  const auto pcap =
      ns3::CreateObjectWithAttributes<ns3::PcapFileWrapper>("NanosecMode", ns3::BooleanValue(true));
  pcap->Open(path, std::ios::out);
  check_pcap(*pcap, path);
  pcap->Init(ns3::PcapHelper::DLT_EN10MB);
  ns3::Simulator::ScheduleDestroy(&ns3::PcapFileWrapper::Close, pcap);
  const auto connect = [&](const char* source, PortId sender) {
    File& file = files_.emplace_back(File{*this, pcap, path, sender});
    device.TraceConnectWithoutContext(source, ns3::MakeCallback(&File::write, &file));
  };
  connect("Tx", device.port_id());
  connect("Rx", far_port(device.port_id()));
  device.EnableFrameTraces();
}

void Capture::File::write(const Packet& packet) {
  capture.encode(packet, sender);
  pcap->Write(ns3::Simulator::Now(), capture.frame_.data(),
              static_cast<uint32_t>(capture.frame_.size()));
  check_pcap(*pcap, path);
}

void Capture::encode(const Packet& packet, PortId sender) {
  const Scenario& scenario = context_.scenario;
  if (scenario.transport.kind == TransportKind::infiniband) return encode_opaque(packet, sender);
  if (packet.kind == PacketKind::flow_control)
    return encode_pause(packet, mac_address(sender), frame_, scenario.policy.pause_scope);
  const bool is_cell = scenario.switching.scheduled && scenario.topology.joins_switches(sender);
  if (is_cell) return encode_opaque(packet, sender);
  if (const Payload* payload = context_.payloads.find(packet))
    return encode_payload(packet, *payload);
  if (packet.qp == kNoQp) return encode_opaque(packet, sender);
  const QueuePairSpec& spec = plan_.queue_pairs[packet.qp];
  const bool is_of_reduction_tree = spec.rank == spec.peer_rank;
  if (scenario.transport.kind != TransportKind::roce || is_of_reduction_tree)
    return encode_opaque(packet, sender);

  codec_.encode_as_sent(packet, fabric_.nic_of(far_qp(packet.qp)).id(), frame_);
  if (const weir_trailer* trailer = hosts_.trailer_of(packet)) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(trailer);
    frame_.insert(frame_.end(), bytes, bytes + sizeof(*trailer));
  }
}

void Capture::begin_frame(PortId to, PortId from, uint16_t ether_type, size_t length) {
  frame_.assign(std::max(length, static_cast<size_t>((kMinimumFrame - kFcs).count())), 0);
  std::ranges::copy(mac_address(from), std::ranges::copy(mac_address(to), frame_.begin()).out);
  store_big_endian(frame_, kEtherType, 2, ether_type);
}

void Capture::encode_payload(const Packet& carrier, const Payload& payload) {
  const uint32_t length = payload.packet->GetSize();
  begin_frame(carrier.destination, payload.source, payload.ether_type, kIp + length);
  payload.packet->CopyData(&frame_[kIp], length);
  if (payload.ether_type != kIpv4) return;
  frame_[kTos] = payload.tos_in(carrier);
  store_big_endian(frame_, kIpChecksum, 2, ip_checksum(frame_));
}

// For what has no wire format here. docs/reference/ns3.md gives the layout.
void Capture::encode_opaque(const Packet& packet, PortId sender) {
  constexpr uint16_t kLocalExperimental = 0x88b5;
  begin_frame(far_port(sender), sender, kLocalExperimental,
              static_cast<size_t>((packet.size() - kFcs).count()));
  frame_[kIp] = static_cast<uint8_t>(packet.kind);
  frame_[kIp + 1] = packet.priority;
  frame_[kIp + 2] = static_cast<uint8_t>(packet.ecn);
  store_big_endian(frame_, kIp + 4, 4, packet.qp);
}

}  // namespace weir::sim
