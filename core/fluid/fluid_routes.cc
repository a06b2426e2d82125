#include "weir/core/fluid/fluid_routes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "weir/core/topology/buffer_sizes.h"

namespace weir {

FluidRoutes::FluidRoutes(const FabricParts& parts, const WireSizes& sizes)
    : parts_(parts),
      sizes_(sizes),
      topology_(parts.config.topology),
      tiers_(topology_.node_count()),
      switches_(topology_.node_count()),
      link_by_port_(topology_.port_count()),
      known_(parts.specs.size()) {
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node)
    switches_[node].pool = shared_pool_size(parts.config, node).over(1_B);
  std::vector<NodeId> reached(topology_.host_count());
  for (NodeId host = 0; host < reached.size(); ++host) reached[host] = host;
  for (size_t next = 0; next < reached.size(); ++next) {
    const NodeId node = reached[next];
    for (const PortId port : topology_.node(node).ports) {
      const NodeId neighbour = topology_.neighbour(port);
      if (topology_.is_host(neighbour) || tiers_[neighbour] != 0) continue;
      constexpr uint32_t kMostTiers = 16;
      top_tier_ = tiers_[neighbour] = std::min(tiers_[node] + 1, kMostTiers);
      reached.push_back(neighbour);
    }
  }
}

bool FluidRoutes::refresh() {
  if (!std::exchange(is_stale_, false)) return false;
  for (QpId qp = 0; qp < known_.size(); qp += 2) {
    if (known_[qp] == nullptr) continue;
    // Most stay as they were, and must not be stored again for each change.
    FluidRoute there;
    FluidRoute back;
    if (!trace(qp, there) || !trace(far_qp(qp), back) || there.lanes != known_[qp]->lanes ||
        back.lanes != known_[far_qp(qp)]->lanes)
      known_[qp] = known_[far_qp(qp)] = nullptr;
  }
  return true;
}

const FluidRoute* FluidRoutes::work_out(QpId qp) {
  FluidRoute there;
  FluidRoute back;
  if (!trace(qp, there) || !trace(far_qp(qp), back)) return nullptr;
  const auto time_of_reply = [&](const FluidRoute& way) {
    return way.latency(sizes_.ack()) +
           whole_picoseconds(sizes_.ack() / way.lanes.front()->link->rate);
  };
  there.reply_latency = time_of_reply(back);
  back.reply_latency = time_of_reply(there);
  FluidRoute& kept = routes_.emplace_back(std::move(there));
  back.back = &kept;
  known_[far_qp(qp)] = kept.back = &routes_.emplace_back(std::move(back));
  return known_[qp] = &kept;
}

bool FluidRoutes::trace(QpId qp, FluidRoute& route) {
  const QueuePair& pair = parts_.queue_pairs[qp];
  const PortId destination = parts_.queue_pairs[far_qp(qp)].nic;
  const uint32_t hash = path_hash(pair.nic, destination, parts_.specs[qp].udp_source_port);
  for (std::vector<PortId> ports{pair.nic}; !ports.empty();) {
    FluidLink* const link = link_of(ports);
    if (link == nullptr || !parts_.routing.is_up(ports.front())) return false;
    const LinkSpec& spec = topology_.port(ports.front()).link;
    route.delay += spec.delay;
    if (!route.lanes.empty()) {
      route.picoseconds_per_byte += 1 / fluid_rate(spec.rate);
      route.is_in_stages &= route.lanes.back()->link->stage < link->stage;
    }
    route.lanes.push_back(&lane_of(*link, pair.priority));
    if (far_port(ports.front()) == destination) return route.lanes.size() <= UINT8_MAX;
    std::set<NodeId> switches;
    for (const PortId port : std::exchange(ports, {})) switches.insert(topology_.neighbour(port));
    for (const NodeId node : switches) {
      if (topology_.is_host(node)) return false;
      if (!parts_.config.keeps_paths()) {
        const std::span<const PortId> hops = parts_.routing.next_hops(node, destination);
        ports.insert(ports.end(), hops.begin(), hops.end());
      } else if (const PortId hop = parts_.routing.next_hop(node, destination, hash);
                 hop != kNoPort) {
        ports.push_back(hop);
      }
    }
  }
  return false;
}

FluidLink* FluidRoutes::link_of(const std::vector<PortId>& ports) {
  FluidLink* const known = link_by_port_[ports.front()];
  const PortInfo& first = topology_.port(ports.front());
  if (std::ranges::any_of(ports, [&](PortId port) {
        return link_by_port_[port] != known || topology_.port(port).link.rate != first.link.rate;
      }))
    return nullptr;
  if (known != nullptr) return known->ports.size() == ports.size() ? known : nullptr;

  FluidLink& link = links_.emplace_back();
  std::set<NodeId> switches;
  for (const PortId port : ports) {
    link_by_port_[port] = &link;
    link.ports.push_back(parts_.ports[port].get());
    if (SwitchPort* egress = parts_.switch_ports[port]) link.egresses.push_back(egress);
    if (SwitchPort* ingress = parts_.switch_ports[far_port(port)])
      link.ingresses.push_back(ingress);
    switches.insert(topology_.port(port).node);
  }
  link.width = static_cast<double>(ports.size());
  link.switches = static_cast<double>(switches.size());
  link.rate = fluid_rate(first.link.rate) * link.width;
  if (!link.ingresses.empty()) link.to = &switches_[topology_.neighbour(ports.front())];
  if (link.egresses.empty()) return &link;
  link.at = &switches_[first.node];
  const uint32_t from = tiers_[first.node];
  const uint32_t to = tiers_[topology_.neighbour(ports.front())];
  link.stage = static_cast<uint8_t>(to > from ? from : to == from ? top_tier_ : stages() - from);
  return &link;
}

FluidLane& FluidRoutes::lane_of(FluidLink& link, Priority priority) const {
  for (const std::unique_ptr<FluidLane>& lane : link.lanes) {
    if (lane->priority == priority) return *lane;
  }
  FluidLane& lane = *link.lanes.emplace_back(std::make_unique<FluidLane>());
  lane.link = &link;
  lane.priority = priority;
  lane.is_lossless = (paused_priorities(parts_.config) & mask_of(priority)) != 0;
  lane.rate = link.rate;
  if (!link.egresses.empty() && link.egresses.front()->owner().marks(priority))
    lane.ecn = &link.egresses.front()->thresholds(priority);
  if (!link.ingresses.empty()) lane.ingress_limit = &link.ingresses.front()->limit(priority);
  for (const std::unique_ptr<FluidLane>& each : link.lanes)
    each->shares_link = link.lanes.size() > 1;
  return lane;
}

}  // namespace weir
