// The IPv4 header of an untagged Ethernet frame.
#pragma once

#include <cstdint>
#include <span>

#include "weir/core/packet.h"

namespace weir {

inline constexpr uint16_t kIpv4 = 0x0800;

// Offsets in the frame.
inline constexpr size_t kEtherType = 12;
inline constexpr size_t kIp = 14;
inline constexpr size_t kTos = kIp + 1;
inline constexpr size_t kTtl = kIp + 8;
inline constexpr size_t kIpProtocol = kIp + 9;
inline constexpr size_t kIpChecksum = kIp + 10;
inline constexpr size_t kIpSource = kIp + 12;
inline constexpr size_t kIpDestination = kIp + 16;

constexpr uint8_t tos_of(uint8_t dscp, Ecn ecn) {
  return static_cast<uint8_t>(dscp << 2U | static_cast<uint8_t>(ecn));
}
constexpr uint8_t dscp_of(uint8_t tos) { return tos >> 2U; }
// The model does not tell ECT(1) from ECT(0).
constexpr Ecn ecn_of(uint8_t tos) {
  return (tos & 3U) == 1 ? Ecn::capable : static_cast<Ecn>(tos & 3U);
}

bool has_ip_header(std::span<const uint8_t> bytes);

// These take a frame that has one.
size_t ip_header_end(std::span<const uint8_t> bytes);
uint16_t ip_checksum(std::span<const uint8_t> bytes);
// What the frame has after its IP packet.
size_t trailer_length(std::span<const uint8_t> bytes);
void mark_congested(std::span<uint8_t> bytes);

}  // namespace weir
