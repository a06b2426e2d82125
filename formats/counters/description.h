// A switch as it names itself, its ports and their neighbours.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/core/telemetry/readings.h"

namespace weir::formats::counters {

struct PortDescription {
  std::string name;
  Rate speed{};             // 0 if it is not known
  std::string neighbour{};  // empty if it is not known
  std::string neighbour_port{};
  bool leads_to_switch = false;       // known to
  std::vector<uint32_t> addresses{};  // of its IPv4 neighbours
};

// Readings name each port by its place here.
struct SwitchDescription {
  std::string name;
  std::vector<PortDescription> ports{};
  Time queue_interval{};  // between polls of its queues' counters; 0 if it is not known

  // It changes if the ports' places do.
  uint64_t layout() const;
};

// Its label; or else "Ethernet8", for the third port of a switch.
std::string sonic_port_name(const Topology& topology, PortId port);
SwitchDescription describe_switch(const Topology& topology, NodeId node);

// What a switch does not count.
struct Gap {
  std::string_view what;
  std::string_view cost;
  std::string_view to_turn_on;
  std::string_view shown_by;  // the command that prints it; empty if none that Weir reads does
};
std::vector<Gap> find_gaps(const SwitchReading& reading);

}  // namespace weir::formats::counters
