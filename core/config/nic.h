#pragma once

#include <array>
#include <optional>

#include "weir/core/config/nic_profile.h"
#include "weir/core/config/port.h"
#include "weir/core/config/scheduling.h"

namespace weir {

// One way, between two queue pairs of one host.
inline constexpr Time kLoopbackDelay = 500_ns;

// The part of a NIC's configuration that a new policy can change.
struct PacerConfig {
  SchedulingRules scheduling;
  std::array<Rate, kPriorities> caps{};  // 0: none
  PriorityMask keeps_gaps = 0;           // a rise in their rate acts only from the next packet on
};

// When a NIC sends CNPs. A new policy can change this too.
struct CnpConfig {
  CnpLimit limit = CnpLimit::queue_pair;
  bool defers = false;
  bool on_loss = false;
  Time jitter{};               // the most that an interval may overrun
  PriorityMask notifying = 0;  // the classes that have CNPs
  std::array<Time, kPriorities> intervals{};
};

struct NicConfig {
  PortConfig port;
  PacerConfig pacer;
  PriorityMask lossless = 0;
  Bytes receive_headroom;                  // what may still come after it has told its peer to stop
  std::optional<Priority> ack_priority{};  // left out: that of the data
  std::optional<CnpConfig> cnps{};         // left out: as the host path decides
};

}  // namespace weir
