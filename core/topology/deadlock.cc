#include "weir/core/topology/deadlock.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "weir/core/topology/lanes.h"

namespace weir {
namespace {

// One NIC under each switch that has any.
std::map<NodeId, PortId> edge_switches(const Topology& topology, const Routing& routing) {
  std::map<NodeId, PortId> edges;
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    for (const PortId nic : topology.node(host).ports) {
      if (routing.is_up(nic)) edges.emplace(topology.neighbour(nic), nic);
    }
  }
  return edges;
}

// A buffer is one lane of a port.
constexpr uint32_t kLanesOfAPort = 2;

// For each buffer, which buffers of the next switch its packets may go on to.
using Turns = std::vector<std::vector<bool>>;

Turns turns_of_routes(const Topology& topology, Routing& routing,
                      const SwitchingSettings& switching) {
  Turns turns(size_t{topology.port_count()} * kLanesOfAPort);
  const std::map<NodeId, PortId> edges = edge_switches(topology, routing);
  const bool has_second_lanes = switching.has_second_lanes();
  std::vector<PortId> hops;
  for (const auto& [target, destination] : edges) {
    std::vector<uint32_t> reached;
    std::vector<bool> seen(turns.size());
    reached.reserve(edges.size());
    for (const auto& [source, nic] : edges) reached.push_back(nic * kLanesOfAPort);
    for (size_t next = 0; next < reached.size(); ++next) {
      const uint32_t buffer = reached[next];
      const PortId ingress = far_port(buffer / kLanesOfAPort);
      const NodeId at = topology.port(ingress).node;
      if (at == target) continue;
      hops.clear();
      std::ranges::copy(routing.next_hops(at, destination), std::back_inserter(hops));
      if (switching.balancing == LoadBalancing::adaptive)
        std::ranges::copy(routing.detours(ingress, destination), std::back_inserter(hops));
      turns[buffer].resize(topology.node(at).ports.size() * kLanesOfAPort);
      for (const PortId hop : hops) {
        const bool is_second =
            has_second_lanes &&
            takes_second_lane(topology, ingress, buffer % kLanesOfAPort != 0, hop);
        const uint32_t lane = is_second ? 1 : 0;
        turns[buffer][topology.port(hop).index * kLanesOfAPort + lane] = true;
        if (!seen[hop * kLanesOfAPort + lane]) reached.push_back(hop * kLanesOfAPort + lane);
        seen[hop * kLanesOfAPort + lane] = true;
      }
    }
  }
  return turns;
}

}  // namespace

bool can_search_for_deadlock(const Topology& topology) {
  double turns = 0;
  double edges = 0;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    const std::vector<PortId>& ports = topology.node(node).ports;
    const auto trunks =
        std::ranges::count_if(ports, [&](PortId port) { return !topology.is_nic(far_port(port)); });
    edges += trunks < std::ssize(ports) ? 1 : 0;
    turns += static_cast<double>(trunks * (trunks + 20));
  }
  return edges * turns <= 1e9;
}

std::vector<PortId> find_buffer_cycle(const Topology& topology, Routing& routing,
                                      const SwitchingSettings& switching) {
  const Turns turns = turns_of_routes(topology, routing, switching);
  enum class State : uint8_t { unseen, on_path, cleared };
  std::vector<State> states(turns.size());
  std::vector<uint32_t> tried(turns.size());
  for (uint32_t first = 0; first < turns.size(); ++first) {
    for (std::vector<uint32_t> path{first}; !path.empty();) {
      const uint32_t last = path.back();
      const bool is_done = tried[last] == turns[last].size();
      states[last] = is_done ? State::cleared : State::on_path;
      if (is_done) {
        path.pop_back();
      } else if (const uint32_t index = tried[last]++; turns[last][index]) {
        const NodeInfo& next = topology.node(topology.neighbour(last / kLanesOfAPort));
        const uint32_t onward =
            next.ports[index / kLanesOfAPort] * kLanesOfAPort + index % kLanesOfAPort;
        if (states[onward] == State::on_path) {
          std::vector<PortId> cycle(std::ranges::find(path, onward), path.end());
          for (PortId& buffer : cycle) buffer /= kLanesOfAPort;
          return cycle;
        }
        if (states[onward] == State::unseen) path.push_back(onward);
      }
    }
  }
  return {};
}

}  // namespace weir
