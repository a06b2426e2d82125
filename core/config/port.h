#pragma once

#include <optional>
#include <variant>

#include "weir/core/config/link.h"
#include "weir/core/config/policy.h"
#include "weir/core/framing.h"

namespace weir {

struct PauseConfig {
  PauseScope scope = PauseScope::priority;
  PriorityMask ignored = 0;  // of the pauses that it receives
};

// The buffers are of each virtual lane.
struct CreditConfig {
  Bytes buffer;
  Bytes far_buffer;
  Bytes largest_frame;
};

using FlowControlConfig = std::variant<PauseConfig, CreditConfig>;

struct PortConfig {
  PortId id = 0;
  LinkSpec link;
  Framing framing;
  FlowControlConfig flow_control;
  uint64_t seed = 0;
  std::optional<Priority> cnp_priority{};  // where switches differ on it
};

}  // namespace weir
