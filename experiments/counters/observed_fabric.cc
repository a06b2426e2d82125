#include "weir/experiments/counters/observed_fabric.h"

#include <fmt/format.h>

#include <set>

namespace weir::experiments {
namespace {

using formats::counters::PortDescription;
using formats::dumps::SavedSwitch;

// For a port that does not give its own. Only shares of a link depend on it, and are not shown.
constexpr Rate kAssumedSpeed = 100_Gbps;

// Each port has a stand-in of its own, so that no two names can clash.
std::string stand_in(size_t place, size_t port) { return fmt::format("\n{}.{}", place, port); }

// Its own name, without the place that keeps it apart from others.
std::string switch_of(const Topology& topology, PortId port) {
  const std::string& name = topology.owner_name(port);
  return name.substr(0, name.rfind('\n'));
}

}  // namespace

ObservedFabric::ObservedFabric(std::span<const SavedSwitch> switches) {
  for (size_t place = 0; place < switches.size(); ++place)
    places_[switches[place].description.name] = place;
  std::vector<std::string> hosts;
  for (size_t place = 0; place < switches.size(); ++place) {
    const std::vector<PortDescription>& ports = switches[place].description.ports;
    ports_.emplace_back(ports.size(), kNoPort);
    for (size_t own = 0; own < ports.size(); ++own) {
      if (!ports[own].leads_to_switch && !places_.contains(ports[own].neighbour))
        hosts.push_back(stand_in(place, own));
    }
  }
  config_.topology = Topology(hosts);
  for (size_t place = 0; place < switches.size(); ++place)
    config_.topology.add_switch(fmt::format("{}\n{}", switches[place].description.name, place));
  for (size_t place = 0; place < switches.size(); ++place) {
    for (size_t own = 0; own < ports_[place].size(); ++own) {
      if (ports_[place][own] == kNoPort) connect(switches, place, own);
    }
  }
  config_.policy.classes.clear();
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    TrafficClass& queue = config_.policy.classes.emplace_back();
    queue.priority = priority;
    queue.lossless = false;
  }
  config_.policy.controller.telemetry = TelemetrySource::switches;
  for (const SavedSwitch& each : switches) {
    Time& interval = config_.policy.controller.interval;
    if (each.readings.size() > 1)
      interval = std::max(interval, (each.readings.back().at - each.readings.front().at) /
                                        (std::ssize(each.readings) - 1));
  }
}

void ObservedFabric::connect(std::span<const SavedSwitch> switches, size_t place, size_t own) {
  Topology& topology = config_.topology;
  const PortDescription& port = switches[place].description.ports[own];
  std::optional<NodeId> peer = topology.find_node(stand_in(place, own));
  const PortDescription* peer_port = nullptr;
  ports_[place][own] = topology.port_count();
  if (const auto other = places_.find(port.neighbour);
      other != places_.end() && other->second != place) {
    const std::vector<PortDescription>& theirs = switches[other->second].description.ports;
    std::vector<PortId>& taken = ports_[other->second];
    std::optional<size_t> end;
    for (size_t i = 0; i < theirs.size(); ++i) {
      if (taken[i] == kNoPort && theirs[i].neighbour == switches[place].description.name &&
          (!end || theirs[i].name == port.neighbour_port))
        end = i;
    }
    if (end) {
      peer = node_of(other->second);
      peer_port = &theirs[*end];
      taken[*end] = far_port(topology.port_count());
    }
  }
  if (!peer) peer = topology.add_switch(stand_in(place, own));
  topology.connect(node_of(place), *peer,
                   {port.speed == Rate() ? kAssumedSpeed : port.speed, 1_us});
  descriptions_.insert(descriptions_.end(), {&port, peer_port});
}

std::string ObservedFabric::name_of(PortId port) const {
  const PortDescription* own = descriptions_[port];
  if (own != nullptr) {
    return fmt::format("{} {}{}", switch_of(config_.topology, port), own->name,
                       own->neighbour.empty() ? "" : " (to " + own->neighbour + ')');
  }
  const PortDescription& far = *descriptions_[far_port(port)];
  return far.neighbour.empty() ? fmt::format("the neighbour of {} {}",
                                             switch_of(config_.topology, far_port(port)), far.name)
                               : far.neighbour;
}

bool ObservedFabric::is_called(PortId port, const std::string& name) const {
  const PortDescription* own = descriptions_[port];
  if (own == nullptr) return false;
  const std::string device = switch_of(config_.topology, port);
  return name == own->name || name == device + ':' + own->name ||
         name == device + '-' + own->neighbour;
}

}  // namespace weir::experiments
