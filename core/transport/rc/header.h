// The RoCEv2 fields that the model acts on.
#pragma once

#include "weir/core/config/queue_pair.h"
#include "weir/core/framing.h"

namespace weir {

inline constexpr uint32_t kPsnMask = (1U << 24U) - 1;
// Half the PSN space lies ahead and half behind, so no more than this may be in flight.
inline constexpr uint32_t kHalfPsnSpace = 1U << 23U;

constexpr uint32_t psn_of(uint64_t number) { return static_cast<uint32_t>(number) & kPsnMask; }
constexpr uint32_t psn_distance(uint32_t from, uint32_t to) { return (to - from) & kPsnMask; }

// Of a NAK, as the AETH has it.
enum Syndrome : uint8_t {
  kReceiverNotReady = 0x20,  // its lower five bits say how long to wait
  kSequenceError = 0x60,
  kInvalidRequest = 0x61,
  kRemoteAccessError = 0x62,
  kRemoteOperationalError = 0x63,
};
inline constexpr uint8_t kRnrTimerMask = 0x1f;

constexpr bool says_not_ready(uint8_t syndrome) {
  return (syndrome & ~kRnrTimerMask) == kReceiverNotReady;
}

struct RcHeader {
  uint32_t psn = 0;
  uint32_t message_bytes = 0;  // on a message's first packet
  uint32_t messages_done = 0;  // on an ACK or a READ's response: the MSN
  uint16_t payload_bytes = 0;
  bool first : 1 = false;
  bool last : 1 = false;
  bool ack_requested : 1 = false;
  bool nak : 1 = false;  // `psn` is then the one that is missing, or refused
  RdmaOperation operation : 2 = RdmaOperation::write;
  bool is_response : 1 = false;    // to a READ
  bool has_immediate : 1 = false;  // on a message's last packet
  uint8_t syndrome = kSequenceError;

  // Of data.
  Bytes frame(const Framing& framing) const {
    constexpr Bytes kAeth = 4_B;
    constexpr Bytes kDeth = 8_B;
    const bool has_reth = first && !is_response &&
                          (operation == RdmaOperation::write || operation == RdmaOperation::read);
    return framing.data_frame(Bytes(payload_bytes), has_reth) +
           (is_response && (first || last) ? kAeth : 0_B) +
           (operation == RdmaOperation::datagram ? kDeth : 0_B) +
           (has_immediate ? kImmediateHeader : 0_B);
  }
};

}  // namespace weir
