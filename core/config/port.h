#pragma once

#include <variant>

#include "weir/core/config/link.h"
#include "weir/core/config/policy.h"
#include "weir/core/framing.h"

namespace weir {

struct PauseConfig {
  PauseScope scope = PauseScope::priority;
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
};

}  // namespace weir
