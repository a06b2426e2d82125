// The RoCEv2 fields that the model acts on.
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

}  // namespace weir
