#include "weir/core/wire/roce_frame.h"

#include <libdeflate.h>

#include <algorithm>

#include "weir/core/big_endian.h"
#include "weir/core/config/policy.h"
#include "weir/core/packet.h"
#include "weir/core/wire/ip_frame.h"

namespace weir {
namespace {

// Offsets in the frame.
constexpr size_t kUdp = kIp + 20;
constexpr size_t kBth = kUdp + 8;
constexpr size_t kAfterBth = kBth + 12;

constexpr size_t kIcrcBytes = 4;

constexpr uint8_t kVersionAndHeaderLength = 0x45;
constexpr uint16_t kDontFragment = 0x4000;
constexpr uint16_t kDefaultPartition = 0xffff;
constexpr uint8_t kTopBit = 0x80;

// Sets of RC opcodes, as bits.
constexpr uint32_t kWithReth = 1U << 0x06U | 1U << 0x0aU | 1U << 0x0bU | 1U << 0x0cU;
constexpr uint32_t kWithAeth = 1U << 0x0dU | 1U << 0x0fU | 1U << 0x10U | 1U << 0x11U;
constexpr uint32_t kWithImmediate = 1U << 0x03U | 1U << 0x05U | 1U << 0x09U | 1U << 0x0bU;

// Calls `field(offset, width, member)` for each plain field, and returns where the payload starts.
// Reading and writing share it, so they cannot disagree.
template <class Frame, class Visitor>
size_t for_each_field(Frame& frame, Visitor field) {
  field(kTos, 1, frame.tos);
  field(kIp + 4, 2, frame.ip_id);
  field(kTtl, 1, frame.ttl);
  field(kIpSource, 4, frame.source_address);
  field(kIpDestination, 4, frame.destination_address);
  field(kUdp, 2, frame.source_port);
  field(kBth, 1, frame.opcode);
  field(kBth + 4, 1, frame.congestion_bits);
  field(kBth + 5, 3, frame.destination_qp);
  field(kBth + 9, 3, frame.psn);

  size_t end = kAfterBth;
  const auto next = [&](size_t width, auto& member) {
    field(end, width, member);
    end += width;
  };
  const uint32_t opcode_bit = frame.opcode < 32 ? 1U << frame.opcode : 0;
  if ((opcode_bit & kWithReth) != 0) {
    next(8, frame.virtual_address);
    next(4, frame.remote_key);
    next(4, frame.dma_length);
  }
  if ((opcode_bit & kWithAeth) != 0) {
    next(1, frame.syndrome);
    next(3, frame.msn);
  }
  if (frame.is_datagram()) {
    next(4, frame.queue_key);
    ++end;  // reserved
    next(3, frame.source_qp);
  }
  if ((opcode_bit & kWithImmediate) != 0 || frame.opcode == kDatagramWithImmediate)
    next(4, frame.immediate);
  return end;
}

// As it stands on the wire, which is low byte first.
uint32_t icrc(std::span<const uint8_t> bytes) {
  // Eight bytes of ones stand for InfiniBand's link header, and ones hide what a switch may change.
  constexpr size_t kStart = kIp - 8;
  std::array<uint8_t, kAfterBth> masked{};
  std::copy_n(bytes.begin(), masked.size(), masked.begin());
  std::fill(masked.begin() + kStart, masked.begin() + kIp, 0xff);
  for (const size_t at : {kTos, kTtl, kIpChecksum, kIpChecksum + 1, kUdp + 6, kUdp + 7, kBth + 4}) {
    masked[at] = 0xff;
  }
  uint32_t crc = libdeflate_crc32(0, masked.data() + kStart, masked.size() - kStart);
  crc = libdeflate_crc32(crc, bytes.data() + kAfterBth, bytes.size() - kAfterBth - kIcrcBytes);
  return __builtin_bswap32(crc);
}

}  // namespace

void encode_roce(const RoceFrame& frame, std::vector<uint8_t>& bytes) {
  const size_t payload_start = for_each_field(frame, [](size_t, size_t, uint64_t) {});
  const size_t padding = (4 - frame.payload.size() % 4) % 4;
  // Left to grow, the buffer would double for the last few bytes, and a lab keeps one for each
  // frame.
  constexpr size_t kRoomForTrailers = 64;
  bytes.reserve(payload_start + frame.payload.size() + padding + kIcrcBytes + kRoomForTrailers);
  bytes.assign(payload_start, 0);
  bytes.insert(bytes.end(), frame.payload.begin(), frame.payload.end());
  bytes.resize(bytes.size() + padding + kIcrcBytes);

  const auto put = [&](size_t at, size_t width, uint64_t value) {
    store_big_endian(bytes, at, width, value);
  };
  std::ranges::copy(frame.source_mac, std::ranges::copy(frame.destination_mac, bytes.begin()).out);
  for_each_field(frame, put);
  put(kEtherType, 2, kIpv4);
  put(kIp, 1, kVersionAndHeaderLength);
  put(kIp + 2, 2, bytes.size() - kIp);
  put(kIp + 6, 2, kDontFragment);
  put(kIpProtocol, 1, static_cast<uint8_t>(IpProtocol::udp));
  put(kIpChecksum, 2, ip_checksum(bytes));
  put(kUdp + 2, 2, kRocePort);
  put(kUdp + 4, 2, bytes.size() - kUdp);
  put(kBth + 1, 1, (frame.solicited ? kTopBit : 0U) | padding << 4U);
  put(kBth + 2, 2, kDefaultPartition);
  put(kBth + 8, 1, frame.ack_requested ? kTopBit : 0U);
  put(bytes.size() - kIcrcBytes, kIcrcBytes, frame.is_stomped ? ~icrc(bytes) : icrc(bytes));
}

std::optional<RoceFrame> decode_roce(std::span<const uint8_t> bytes) {
  const auto get = [&](size_t at, size_t width) {
    return at + width <= bytes.size() ? load_big_endian(bytes, at, width) : 0;
  };
  if (get(kEtherType, 2) != kIpv4 || get(kIp, 1) != kVersionAndHeaderLength ||
      get(kIp + 2, 2) + kIp != bytes.size() ||
      get(kIpProtocol, 1) != static_cast<uint8_t>(IpProtocol::udp) ||
      get(kUdp + 2, 2) != kRocePort) {
    return std::nullopt;
  }
  RoceFrame frame;
  const size_t payload_start = for_each_field(frame, [&](size_t at, size_t width, auto& member) {
    member = static_cast<std::remove_reference_t<decltype(member)>>(get(at, width));
  });
  const size_t after_payload = (get(kBth + 1, 1) >> 4U & 3U) + kIcrcBytes;
  if (payload_start + after_payload > bytes.size()) return std::nullopt;
  std::copy_n(bytes.begin(), frame.destination_mac.size(), frame.destination_mac.begin());
  std::copy_n(bytes.begin() + 6, frame.source_mac.size(), frame.source_mac.begin());
  frame.solicited = (bytes[kBth + 1] & kTopBit) != 0;
  frame.ack_requested = (bytes[kBth + 8] & kTopBit) != 0;
  frame.payload = bytes.subspan(payload_start, bytes.size() - payload_start - after_payload);
  return frame;
}

bool has_valid_checksums(std::span<const uint8_t> bytes) {
  return load_big_endian(bytes, kIpChecksum, 2) == ip_checksum(bytes) &&
         load_big_endian(bytes, bytes.size() - kIcrcBytes, kIcrcBytes) == icrc(bytes);
}

}  // namespace weir
