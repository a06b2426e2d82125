#include "weir/core/switch/load_balancer.h"

#include <numeric>

#include "weir/core/topology/lanes.h"

namespace weir {
namespace {

// A detour takes two of the scarce links between groups, so it has to save half of the wait, and
// this many frames more so that an idle fabric keeps to its shortest paths.
constexpr int64_t kDetourBiasFrames = 2;

}  // namespace

LoadBalancer::LoadBalancer(const Scenario& scenario, Switch& owner)
    : settings_(scenario.switching),
      switch_(owner),
      largest_frame_(scenario.transport.largest_frame()),
      tie_breaks_(scenario.seed, Draw::routing, owner.node) {
  std::iota(first_lanes_.begin(), first_lanes_.end(), Priority{0});
  for (const TrafficClass& traffic_class : scenario.policy.classes)
    first_lanes_[settings_.second_lanes[traffic_class.priority]] = traffic_class.priority;
}

void LoadBalancer::forward(Time now, const Packet& packet, SwitchPort& ingress) {
  SwitchPort* egress = choose(now, packet, ingress.id());
  const Priority first = first_lanes_[packet.priority];
  const Priority second = settings_.second_lanes[first];
  if (egress == nullptr || second == first) {
    ingress.forward(now, packet, egress);
  } else if (ingress.admit(now, packet, *egress)) {
    const bool changes =
        takes_second_lane(switch_.topology, ingress.id(), packet.priority == second, egress->id());
    egress->push(now, packet, changes ? second : first, &ingress);
  }
}

SwitchPort* LoadBalancer::choose(Time now, const Packet& packet, PortId ingress) {
  if (settings_.balancing == LoadBalancing::ecmp || !switch_.detours.empty())
    return switch_.route(packet);
  Routing& routing = switch_.routing;
  const std::span<const PortId> hops = routing.next_hops(switch_.node, packet.destination);
  if (hops.empty()) return nullptr;
  if (settings_.balancing == LoadBalancing::adaptive) {
    const Choice direct = least_loaded(now, packet, hops);
    const Choice detour = least_loaded(now, packet, routing.detours(ingress, packet.destination));
    const Time bias = time_to_send(largest_frame_ * kDetourBiasFrames, direct.port->link().rate);
    return detour.wait < (direct.wait - bias) / 2 ? detour.port : direct.port;
  }
  if (hops.size() == 1) return &switch_.port(hops[0]);
  if (settings_.balancing == LoadBalancing::flowlet) return choose_for_flowlet(now, packet, hops);
  // Each flow has its own turn. With one for all, flows that arrive in step would each keep a port.
  // Its ACKs for the other direction have another, or they would take the same turns every time.
  const uint32_t flow = packet.path_hash + (packet.kind == PacketKind::data ? 0 : 1);
  const uint64_t turn = (hash_of(switch_.node, flow) >> 32U) + packets_sprayed_[flow]++;
  return &switch_.port(hops[turn % hops.size()]);
}

SwitchPort* LoadBalancer::choose_for_flowlet(Time now, const Packet& packet,
                                             std::span<const PortId> hops) {
  Flowlet& flowlet = flowlets_[packet.path_hash];
  if (now - std::exchange(flowlet.last_seen, now) > settings_.flowlet_gap ||
      std::ranges::find(hops, flowlet.port) == hops.end())
    flowlet.port = least_loaded(now, packet, hops).port->id();
  return &switch_.port(flowlet.port);
}

LoadBalancer::Choice LoadBalancer::least_loaded(Time now, const Packet& packet,
                                                std::span<const PortId> hops) {
  const Priority first = first_lanes_[packet.priority];
  const Priority second = settings_.second_lanes[first];
  Choice best;
  uint64_t equals = 0;
  for (const PortId hop : hops) {
    SwitchPort& port = switch_.port(hop);
    Bytes ahead = port.queue(first).depth() + (second == first ? 0_B : port.queue(second).depth());
    // Nobody knows for how long; but not a port to prefer to one that is merely busy.
    if ((port.blocked() & mask_of(first)) != 0) ahead += largest_frame_ * 2;
    const Time wait =
        std::max(Time(), port.busy_until() - now) + time_to_send(ahead, port.link().rate);
    if (wait > best.wait) continue;
    equals = wait < best.wait ? 1 : equals + 1;
    if (equals == 1 || tie_breaks_.below(equals) == 0) best = {&port, wait};
  }
  return best;
}

}  // namespace weir
