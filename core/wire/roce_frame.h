// RoCEv2 over IPv4 as bytes, without the FCS.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/core/topology/addresses.h"

namespace weir {

enum Opcode : uint8_t {
  kWriteFirst = 0x06,
  kWriteMiddle = 0x07,
  kWriteLast = 0x08,
  kWriteOnly = 0x0a,
  kAcknowledge = 0x11,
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
  uint32_t immediate = 0;

  std::span<const uint8_t> payload;  // without padding
};

void encode_roce(const RoceFrame& frame, std::vector<uint8_t>& bytes);
// Nothing if it is not a whole RoCEv2 frame. The payload points into `bytes`.
std::optional<RoceFrame> decode_roce(std::span<const uint8_t> bytes);

// The IP header's and the ICRC, of a frame that decodes.
bool has_valid_checksums(std::span<const uint8_t> bytes);

}  // namespace weir
