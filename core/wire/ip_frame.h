// The IPv4 header of an untagged Ethernet frame.
#pragma once

#include <cstdint>
#include <span>

namespace weir {

inline constexpr uint16_t kIpv4 = 0x0800;

// Offsets in the frame.
inline constexpr size_t kEtherType = 12;
inline constexpr size_t kIp = 14;
inline constexpr size_t kTos = kIp + 1;
inline constexpr size_t kTtl = kIp + 8;
inline constexpr size_t kIpChecksum = kIp + 10;
inline constexpr size_t kIpSource = kIp + 12;
inline constexpr size_t kIpDestination = kIp + 16;

bool has_ip_header(std::span<const uint8_t> bytes);

// These take a frame that has one.
uint16_t ip_checksum(std::span<const uint8_t> bytes);
// What the frame has after its IP packet.
size_t trailer_length(std::span<const uint8_t> bytes);
void mark_congested(std::span<uint8_t> bytes);

}  // namespace weir
