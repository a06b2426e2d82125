#pragma once

#include <array>
#include <optional>

#include "weir/core/config/port.h"
#include "weir/core/config/scheduling.h"

namespace weir {

// The part of a NIC's configuration that a new policy can change.
struct PacerConfig {
  SchedulingRules scheduling;
  std::array<Rate, kPriorities> caps{};  // 0: none
  PriorityMask keeps_gaps = 0;           // a rise in their rate acts only from the next packet on
};

struct NicConfig {
  PortConfig port;
  PacerConfig pacer;
  PriorityMask lossless = 0;
  Bytes receive_headroom;                  // what may still come after it has told its peer to stop
  std::optional<Priority> ack_priority{};  // left out: that of the data
};

}  // namespace weir
