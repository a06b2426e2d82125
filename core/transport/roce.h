// The RoCEv2 fields that the model acts on, and what they cost on the wire.
#pragma once

#include "weir/core/packet.h"

namespace weir {

inline constexpr uint32_t kPsnMask = (1U << 24U) - 1;

// Messages are RDMA WRITEs.
struct RcHeader {
  uint32_t psn = 0;
  uint32_t message_bytes = 0;  // on a message's first packet
  uint32_t messages_done = 0;  // on an ACK: the MSN
  uint16_t payload_bytes = 0;
  bool first : 1 = false;
  bool last : 1 = false;
  bool ack_requested : 1 = false;
  bool nak : 1 = false;  // `psn` is then the one that is missing
};

// Ethernet 14, IPv4 20, UDP 8, BTH 12, ICRC 4 and the FCS.
inline constexpr Bytes kRoceOverhead = 58_B + kFcs;
inline constexpr Bytes kReth = 16_B;
inline constexpr Bytes kAckFrame = kRoceOverhead + 4_B;
inline constexpr Bytes kCnpFrame = kRoceOverhead + 16_B;

// Payloads are padded to a multiple of 4 bytes.
constexpr Bytes data_frame_size(Bytes payload, bool first) {
  return (payload + 3_B) / 4 * 4 + kRoceOverhead + (first ? kReth : 0_B);
}

constexpr Bytes largest_frame(Bytes mtu) { return data_frame_size(mtu, true); }

}  // namespace weir
