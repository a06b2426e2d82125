#include "weir/formats/counters/description.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/topology/addresses.h"

namespace weir::formats::counters {
namespace {

constexpr auto kGaps = std::to_array<std::pair<SwitchCounter, Gap>>({
    {SwitchCounter::sent_bytes,
     {"the bytes of each queue", "no link's load is known", "counterpoll queue enable",
      "show queue counters"}},
    {SwitchCounter::marks,
     {"ECN marks", "congestion shows only in watermarks, pauses and drops",
      "counterpoll wredqueue enable", "show queue wredcounters"}},
    {SwitchCounter::pauses_received,
     {"pause frames", "pauses cannot be followed to their cause", "counterpoll port enable",
      "show pfc counters"}},
    {SwitchCounter::watermark,
     {"watermarks", "no queue's peak is known", "counterpoll watermark enable",
      "show queue watermark unicast"}},
    {SwitchCounter::watchdog,
     {"the PFC watchdog's state", "a storm shows only if nothing at all was sent",
      "pfcwd start_default", ""}},
    {SwitchCounter::paused_us,
     {"the time paused", "one pause counts as much as many",
      "pfcwd start_default, and on Broadcom's chips its pfc_stat_history", ""}},
});

}  // namespace

uint64_t SwitchDescription::layout() const {
  uint64_t hash = 0;
  for (const PortDescription& port : ports) {
    for (const char letter : port.name + ' ' + port.neighbour + '\n')
      hash = hash_of(hash, static_cast<unsigned char>(letter));
  }
  return hash;
}

std::string sonic_port_name(const Topology& topology, PortId port) {
  if (!topology.port_label(port).empty()) return std::string(topology.port_label(port));
  return fmt::format("Ethernet{}", 4 * topology.port(port).index);
}

SwitchDescription describe_switch(const Topology& topology, NodeId node) {
  SwitchDescription description{topology.node(node).name, {}, kQuickestCounterPoll};
  for (const PortId port : topology.node(node).ports) {
    const PortId peer = far_port(port);
    PortDescription& own = description.ports.emplace_back(
        PortDescription{sonic_port_name(topology, port), topology.port(port).link.rate,
                        topology.owner_name(peer), sonic_port_name(topology, peer), true});
    if (!topology.is_nic(peer)) continue;
    if (topology.port_label(peer).empty())
      own.neighbour_port = fmt::format("eth{}", topology.port(peer).index);
    own.leads_to_switch = false;
    own.addresses = {ip_address(topology, peer)};
  }
  return description;
}

std::vector<Gap> find_gaps(const SwitchReading& reading) {
  std::vector<Gap> gaps;
  for (const auto& row : kGaps) {
    if (std::ranges::none_of(reading.queues, [&](const QueueReading& queue) {
          return queue.counters[row.first].has_value();
        }))
      gaps.push_back(row.second);
  }
  return gaps;
}

}  // namespace weir::formats::counters
