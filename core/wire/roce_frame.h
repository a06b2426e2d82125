// RoCEv2 over IPv4 as bytes, without the FCS.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/core/topology/addresses.h"

namespace weir {

enum Opcode : uint8_t {
  kSendFirst = 0x00,
  kSendMiddle = 0x01,
  kSendLast = 0x02,
  kSendLastWithImmediate = 0x03,
  kSendOnly = 0x04,
  kSendOnlyWithImmediate = 0x05,
  kWriteFirst = 0x06,
  kWriteMiddle = 0x07,
  kWriteLast = 0x08,
  kWriteLastWithImmediate = 0x09,
  kWriteOnly = 0x0a,
  kWriteOnlyWithImmediate = 0x0b,
  kReadRequest = 0x0c,
  kReadResponseFirst = 0x0d,
  kReadResponseMiddle = 0x0e,
  kReadResponseLast = 0x0f,
  kReadResponseOnly = 0x10,
  kAcknowledge = 0x11,
  kDatagram = 0x64,
  kDatagramWithImmediate = 0x65,
  kCongestionNotification = 0x81,
};

struct RoceFrame {
  MacAddress destination_mac{};
  MacAddress source_mac{};
  uint8_t tos = 0;
  uint16_t ip_id = 0;
  uint8_t ttl = 64;
  uint32_t source_address = 0;
  uint32_t destination_address = 0;
  uint16_t source_port = 0;

  uint8_t opcode = 0;
  bool solicited = false;
  uint8_t congestion_bits = 0;  // BTH byte 4
  uint32_t destination_qp = 0;
  bool ack_requested = false;
  uint32_t psn = 0;

  // The opcode decides which of these are on the wire.
  uint64_t virtual_address = 0;  // RETH
  uint32_t remote_key = 0;
  uint32_t dma_length = 0;
  uint8_t syndrome = 0;  // AETH
  uint32_t msn = 0;
  uint32_t queue_key = 0;  // DETH
  uint32_t source_qp = 0;
  uint32_t immediate = 0;

  std::span<const uint8_t> payload{};  // without padding
  // A NIC that cannot fetch a payload has begun its frame already, and so spoils the ICRC.
  bool is_stomped = false;

  bool is_datagram() const { return opcode == kDatagram || opcode == kDatagramWithImmediate; }
};

void encode_roce(const RoceFrame& frame, std::vector<uint8_t>& bytes);
// Nothing if it is not a whole RoCEv2 frame. The payload points into `bytes`.
std::optional<RoceFrame> decode_roce(std::span<const uint8_t> bytes);

// The IP header's and the ICRC, of a frame that decodes.
bool has_valid_checksums(std::span<const uint8_t> bytes);

}  // namespace weir
