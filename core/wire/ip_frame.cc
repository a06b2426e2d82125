#include "weir/core/wire/ip_frame.h"

#include <algorithm>

#include "weir/core/big_endian.h"

namespace weir {

size_t ip_header_end(std::span<const uint8_t> bytes) {
  return kIp + size_t{4} * (bytes[kIp] & 0x0fU);
}

bool has_ip_header(std::span<const uint8_t> bytes) {
  constexpr size_t kShortestEnd = kIpDestination + 4;
  return bytes.size() >= kShortestEnd && load_big_endian(bytes, kEtherType, 2) == kIpv4 &&
         ip_header_end(bytes) >= kShortestEnd && ip_header_end(bytes) <= bytes.size();
}

uint16_t ip_checksum(std::span<const uint8_t> bytes) {
  uint64_t sum = 0;
  for (size_t at = kIp; at < ip_header_end(bytes); at += 2) {
    if (at != kIpChecksum) sum += load_big_endian(bytes, at, 2);
  }
  sum = (sum & 0xffffU) + (sum >> 16U);
  return static_cast<uint16_t>(~(sum + (sum >> 16U)));
}

size_t trailer_length(std::span<const uint8_t> bytes) {
  return bytes.size() - std::min(bytes.size(), kIp + load_big_endian(bytes, kIp + 2, 2));
}

void mark_congested(std::span<uint8_t> bytes) {
  bytes[kTos] |= static_cast<uint8_t>(Ecn::congested);
  store_big_endian(bytes, kIpChecksum, 2, ip_checksum(bytes));
}

}  // namespace weir
