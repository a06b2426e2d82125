// Where the controller may write.
#pragma once

#include <algorithm>

#include "weir/core/telemetry/fabric_view.h"

namespace weir::sdn {

// Whether it writes to this switch and its hosts, or only says what it would.
inline bool writes_to(const ControllerSettings& settings, NodeId node) {
  return !settings.shadow &&
         (settings.canaries.empty() || std::ranges::count(settings.canaries, node) != 0);
}

inline bool writes_along(const FabricView& view, const Path& path) {
  return path.empty() || std::all_of(path.begin() + 1, path.end(), [&](PortId port) {
           return writes_to(view.settings(), view.owner(port));
         });
}

inline bool crosses_silent_switch(const FabricView& view, const Telemetry& telemetry,
                                  const Path& path) {
  return std::ranges::any_of(path, [&](PortId port) {
    return std::ranges::binary_search(telemetry.silent, view.owner(port));
  });
}

// If not, the guards will withhold the move, and nothing else should count on it.
inline bool may_move(const FabricView& view, const Telemetry& telemetry, const FlowSample& flow,
                     const Path& to) {
  return writes_along(view, to) && !crosses_silent_switch(view, telemetry, to) &&
         !crosses_silent_switch(view, telemetry, flow.path);
}

// How much longer than `delay` a write may take to reach a chip, before it counts as refused.
inline Time write_allowance(const ControllerSettings& settings) {
  return settings.reads_switches() ? 1_s : Time();
}

}  // namespace weir::sdn
