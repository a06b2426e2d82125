#pragma once

#include <array>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

enum class PacketKind : uint8_t { data, ack, cnp, flow_control, trimmed };

// The values of the IP header's field.
enum class Ecn : uint8_t { not_capable = 0, capable = 2, congested = 3 };

inline constexpr Bytes kFcs = 4_B;
inline constexpr Bytes kPreambleAndGap = 20_B;
inline constexpr Bytes kMinimumFrame = 64_B;

struct Packet {
  QpId qp = 0;             // the queue pair that receives it, or kNoQp
  PortId destination = 0;  // that queue pair's NIC
  uint32_t path_hash = 0;  // of the 5-tuple
  uint32_t handle = 0;     // the backend's own: the lab's frame, or ns-3's packet
  uint16_t frame_bytes = 0;
  PacketKind kind = PacketKind::data;
  Priority priority = 0;
  Ecn ecn = Ecn::not_capable;
  PriorityMask controlled = 0;  // the priorities that a flow-control frame speaks of
  bool echoes_mark = false;     // on an ACK, where those carry the feedback instead of CNPs
  uint8_t sent_ns_high = 0;     // with the next, when data left its NIC: 40 bits, or 18 minutes
  uint32_t sent_ns_low = 0;
  std::array<uint8_t, 16> header_bytes{};

  Bytes size() const { return Bytes(frame_bytes); }  // with the FCS, as buffers count it

  void set_size(Bytes size) { frame_bytes = static_cast<uint16_t>(size.count()); }

  void stamp(Time now) {
    sent_ns_low = static_cast<uint32_t>(to_ns(now));
    sent_ns_high = static_cast<uint8_t>(to_ns(now) >> 32U);
  }
  Time age(Time now) const {
    const uint64_t sent = uint64_t{sent_ns_high} << 32U | sent_ns_low;
    return 1_ns * static_cast<int64_t>((to_ns(now) - sent) & ((uint64_t{1} << 40U) - 1));
  }

  // The fields of whichever transport or flow control made the packet.
  template <class Header>
  Header header() const {
    static_assert(sizeof(Header) <= sizeof(header_bytes) && std::is_trivially_copyable_v<Header>);
    Header header;
    std::memcpy(static_cast<void*>(&header), header_bytes.data(), sizeof(header));
    return header;
  }

  template <class Header>
  void set_header(const Header& header) {
    static_assert(sizeof(Header) <= sizeof(header_bytes) && std::is_trivially_copyable_v<Header>);
    std::memcpy(header_bytes.data(), &header, sizeof(header));
  }
};
static_assert(sizeof(Packet) == 44);

enum class DropReason : uint8_t {
  queue_full,
  headroom_full,
  no_route,
  link_down,
  link_loss,
  crc_error,
  watchdog,
  receiver_full,
};
inline constexpr std::array<std::string_view, 8> kDropReasonNames{
    "queue_full", "headroom_full", "no_route", "link_down",
    "link_loss",  "crc_error",     "watchdog", "receiver_full"};

}  // namespace weir
