#include "weir/formats/switch/settings.h"

#include <algorithm>

namespace weir::formats {

bool PortSettings::has_pfc() const {
  return std::ranges::any_of(queues,
                             [](const QueueSettings& queue) { return queue.lossless.value; });
}

bool PortSettings::has_dscps() const {
  return std::ranges::any_of(priority_of, [](const auto& to) { return to.value.has_value(); });
}

bool PortSettings::has_dscp_for(Priority priority) const {
  return std::ranges::any_of(priority_of, [&](const auto& to) { return to.value == priority; });
}

std::vector<const PortSettings*> SwitchSettings::fabric_ports() const {
  const bool has_fabric = std::ranges::any_of(ports, &PortSettings::has_pfc);
  std::vector<const PortSettings*> found;
  for (const PortSettings& port : ports) {
    if (!has_fabric || port.has_pfc() || port.is_ready_for_pfc) found.push_back(&port);
  }
  return found;
}

}  // namespace weir::formats
