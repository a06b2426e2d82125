#include "weir/formats/switch/settings.h"

#include <algorithm>
#include <cmath>

namespace weir::formats {
namespace {

constexpr Bytes kQuantum = 64_B;

// By IEEE 802.3, as SONiC tabulates them.
constexpr auto kResponseQuanta = std::to_array<std::pair<Rate, int>>({{10_Gbps, 67},
                                                                      {25_Gbps, 80},
                                                                      {40_Gbps, 118},
                                                                      {50_Gbps, 147},
                                                                      {100_Gbps, 394},
                                                                      {200_Gbps, 453},
                                                                      {400_Gbps, 905}});

}  // namespace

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

Bytes pause_response(Rate rate) {
  int quanta = 2;
  for (const auto& [from, its] : kResponseQuanta) quanta = rate >= from ? its : quanta;
  return kQuantum * quanta;
}

Bytes least_headroom(Rate rate, Time round_trip, Bytes largest_frame) {
  // One frame holds up the pause frame, and the peer has just begun another.
  return bytes_sent_in(round_trip, rate) + pause_response(rate) + largest_frame * 2;
}

}  // namespace weir::formats
