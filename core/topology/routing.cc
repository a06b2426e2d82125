#include "weir/core/topology/routing.h"

#include <algorithm>
#include <utility>

#include "weir/core/topology/torus.h"

namespace weir {
namespace {
constexpr uint32_t kUnreachable = UINT32_MAX;
}

Routing::Routing(const Topology& topology)
    : topology_(topology),
      first_switch_(topology.host_count()),
      failures_(topology.port_count()),
      tables_(topology.switch_count()),
      to_neighbours_(topology.switch_count()) {
  for (PortId port = 0; port < topology.port_count(); ++port) {
    last_hops_.push_back({topology.neighbour(port), far_port(port)});
  }
}

void Routing::set_link(PortId link_end, bool up) {
  failed_links_ += up ? -1 : 1;
  for (const PortId port : {link_end, far_port(link_end)}) {
    failures_[port] += up ? -1 : 1;
    last_hops_[port].port = is_up(port) ? far_port(port) : kNoPort;
  }
  std::ranges::fill(tables_, Tables());
  std::ranges::fill(to_neighbours_, nullptr);
  distances_.clear();
  std::erase_if(pins_,
                [&](const auto& pin) { return !leads_to(pin.second, std::get<1>(pin.first)); });
}

bool Routing::leads_to(PortId egress, PortId destination) {
  const std::span<const PortId> hops = next_hops(topology_.port(egress).node, destination);
  return std::ranges::find(hops, egress) != hops.end();
}

void Routing::pin(PortId destination, uint32_t hash, PortId egress) {
  if (leads_to(egress, destination))
    pins_[{topology_.port(egress).node, destination, hash}] = egress;
}

Path Routing::path(PortId source, PortId destination, uint32_t hash) {
  Path ports{source};
  while (!topology_.is_nic(far_port(ports.back()))) {
    const PortId next = next_hop(topology_.neighbour(ports.back()), destination, hash);
    if (next == kNoPort) break;
    ports.push_back(next);
  }
  return ports;
}

const Routing::Distances& Routing::distances_to_neighbours(NodeId target) {
  std::set<NodeId> neighbours;
  for (const PortId port : topology_.node(target).ports) {
    if (is_live_trunk(port)) neighbours.insert(topology_.neighbour(port));
  }
  std::vector<NodeId> frontier(neighbours.begin(), neighbours.end());
  const auto [entry, is_new] = distances_.try_emplace(frontier);
  Distances& distances = entry->second;
  if (!is_new) return distances;
  distances.assign(topology_.switch_count(), kUnreachable);
  for (const NodeId node : frontier) distances[node - first_switch_] = 0;
  for (size_t next = 0; next < frontier.size(); ++next) {
    const NodeId node = frontier[next];
    for (const PortId port : topology_.node(node).ports) {
      if (!is_live_trunk(port)) continue;
      const NodeId neighbour = topology_.neighbour(port);
      if (distances[neighbour - first_switch_] != kUnreachable) continue;
      distances[neighbour - first_switch_] = distances[node - first_switch_] + 1;
      frontier.push_back(neighbour);
    }
  }
  return distances;
}

uint32_t Routing::distance(NodeId from, NodeId target) {
  if (from == target) return 0;
  const Distances*& distances = to_neighbours_[target - first_switch_];
  if (distances == nullptr) distances = &distances_to_neighbours(target);
  const uint32_t to_neighbour = (*distances)[from - first_switch_];
  return to_neighbour == kUnreachable ? kUnreachable : to_neighbour + 1;
}

Routing::Hops Routing::trunks_at_distance(NodeId at, NodeId target, uint32_t wanted) {
  Hops hops;
  for (const PortId port : topology_.node(at).ports) {
    if (is_live_trunk(port) && distance(topology_.neighbour(port), target) == wanted)
      hops.push_back(port);
  }
  return hops;
}

const Routing::Hops& Routing::remember(Table& table, NodeId target, Hops hops) {
  table.resize(topology_.switch_count());
  return *(table[target - first_switch_] = &*distinct_hops_.insert(std::move(hops)).first);
}

std::span<const PortId> Routing::work_out_hops(NodeId at, NodeId target) {
  if (at == target) return {};
  if (topology_.layout().is_torus() && is_intact_in_dimension_order(at, target)) {
    const uint32_t index = topology_.port(dimension_order_hop(topology_, at, target)).index;
    return std::span(topology_.node(at).ports).subspan(index, 1);
  }
  const std::lock_guard lock(*mutex_);
  // Where the target cannot be reached, no neighbour is one link nearer.
  return remember(tables_[at - first_switch_].hops, target,
                  trunks_at_distance(at, target, distance(at, target) - 1));
}

bool Routing::is_intact_in_dimension_order(NodeId at, NodeId target) const {
  while (failed_links_ > 0 && at != target) {
    const PortId hop = dimension_order_hop(topology_, at, target);
    if (!is_up(hop)) return false;
    at = topology_.neighbour(hop);
  }
  return true;
}

std::span<const PortId> Routing::detours(PortId ingress, PortId destination) {
  const NodeId first_spine = first_switch_ + topology_.layout().dragonfly_leaves;
  const NodeId at = topology_.port(ingress).node;
  // Only on the way up, so that there is one detour at most.
  if (!topology_.layout().is_dragonfly() ||
      topology_.neighbour(ingress) >= (at < first_spine ? first_switch_ : first_spine))
    return {};
  const NodeId target = last_hops_[destination].node;
  Table& table = tables_[at - first_switch_].detours;
  if (!table.empty() && table[target - first_switch_] != nullptr)
    return *table[target - first_switch_];
  const std::lock_guard lock(*mutex_);
  const uint32_t own = distance(at, target);
  const bool is_on_a_direct_way = own == (at < first_spine ? 3 : 2);
  return remember(table, target, is_on_a_direct_way ? trunks_at_distance(at, target, own) : Hops());
}

}  // namespace weir
