#include "weir/core/wire/packet_codec.h"

#include "weir/bpf/cc/telemetry.h"
#include "weir/core/big_endian.h"
#include "weir/core/wire/ip_frame.h"
#include "weir/core/wire/pause_frame.h"
#include "weir/core/wire/transport_header.h"

namespace weir {
namespace {

constexpr size_t kPatternPeriod = 251;

}  // namespace

bool has_telemetry(std::span<const uint8_t> bytes) {
  return has_ip_header(bytes) && trailer_length(bytes) == sizeof(weir_trailer);
}

PacketCodec::PacketCodec(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs)
    : scenario_(scenario),
      queue_pairs_(queue_pairs),
      pattern_(static_cast<size_t>(scenario.transport.mtu.count()) + kPatternPeriod) {
  for (size_t i = 0; i < pattern_.size(); ++i)
    pattern_[i] = static_cast<uint8_t>(i % kPatternPeriod);
}

RoceFrame PacketCodec::frame_of(const Packet& packet, PortId from, RoceFrame frame) const {
  frame.destination_mac = mac_address(packet.destination);
  frame.source_mac = mac_address(from);
  frame.source_address = ip_address(scenario_.topology, from);
  frame.destination_address = ip_address(scenario_.topology, packet.destination);
  frame.source_port = queue_pairs_[far_qp(packet.qp)].udp_source_port;
  frame.destination_qp = queue_pairs_[packet.qp].is_programs ? program_numbers_.number_of(packet.qp)
                                                             : qp_number(packet.qp);
  write_transport_header(packet, frame);
  if (frame.payload.empty()) {
    frame.payload = std::span(pattern_).subspan(frame.psn % kPatternPeriod,
                                                packet.header<RcHeader>().payload_bytes);
  }
  return frame;
}

void PacketCodec::encode(const Packet& packet, PortId from, const RoceFrame& contents,
                         std::vector<uint8_t>& bytes) const {
  encode_roce(frame_of(packet, from, contents), bytes);
}

void PacketCodec::encode_as_sent(const Packet& packet, PortId from,
                                 std::vector<uint8_t>& bytes) const {
  static constexpr std::array<uint8_t, 16> kReservedInCnp{};
  constexpr uint8_t kBecn = 0x40;
  const Policy& policy = scenario_.policy;
  const bool is_cnp = packet.kind == PacketKind::cnp;
  RoceFrame frame = frame_of(packet, from, {});
  frame.tos =
      tos_of(is_cnp ? policy.cnp_dscp : policy.classes[queue_pairs_[packet.qp].traffic_class].dscp,
             packet.ecn);
  if (is_cnp || packet.echoes_mark) frame.congestion_bits = kBecn;
  if (is_cnp) {
    frame.opcode = kCongestionNotification;
    frame.payload = kReservedInCnp;
  }
  encode_roce(frame, bytes);
}

std::optional<Packet> PacketCodec::decode(std::span<const uint8_t> bytes) const {
  const std::optional<RoceFrame> frame =
      decode_roce(bytes.first(bytes.size() - (has_telemetry(bytes) ? sizeof(weir_trailer) : 0)));
  if (!frame) return decode_pause(bytes);
  Packet packet = *decode_guest(bytes);
  packet.qp = frame->destination_qp >= kFirstProgramQpNumber
                  ? program_numbers_.receiver_of(*frame).value_or(kNoQp)
                  : frame->destination_qp - kFirstQpNumber;
  // A queue pair may have moved to another NIC of its host.
  const Topology& topology = scenario_.topology;
  if (packet.qp >= queue_pairs_.size() || packet.destination == kNoPort ||
      topology.port(packet.destination).node != topology.port(queue_pairs_[packet.qp].nic).node) {
    return std::nullopt;
  }
  return read_transport_header(*frame, packet) ? std::optional(packet) : std::nullopt;
}

std::optional<Packet> PacketCodec::decode_guest(std::span<const uint8_t> bytes) const {
  if (!has_ip_header(bytes)) return std::nullopt;
  const auto address = static_cast<uint32_t>(load_big_endian(bytes, kIpDestination, 4));
  Packet packet;
  packet.qp = kNoQp;
  packet.destination = nic_with_address(scenario_.topology, address).value_or(kNoPort);
  packet.priority = scenario_.policy.priority_of_dscp(dscp_of(bytes[kTos]));
  packet.ecn = ecn_of(bytes[kTos]);
  packet.set_size(Bytes(std::ssize(bytes)) + kFcs);
  return packet;
}

}  // namespace weir
