#pragma once

#include <algorithm>

#include "weir/core/control/settings.h"

namespace weir::sdn {

// Whether the controller writes to this switch and its hosts, or only says what it would.
inline bool writes_to(const ControllerSettings& settings, NodeId node) {
  return !settings.shadow &&
         (settings.canaries.empty() || std::ranges::count(settings.canaries, node) != 0);
}

}  // namespace weir::sdn
