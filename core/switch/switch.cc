#include "weir/core/switch/switch.h"

#include <algorithm>
#include <numeric>

#include "weir/core/switch/switch_port.h"
#include "weir/core/topology/lanes.h"

namespace weir {

Switch::Switch(const SwitchConfig& config, Scheduler& scheduler, Routing& routing,
               std::span<SwitchPort* const> ports)
    : node_(config.node),
      paused_(config.paused),
      marking_(config.marking),
      buffer_(config.pool, config.shared_headroom),
      scheduling_(config.scheduling),
      routing_(routing),
      ports_(ports),
      scheduler_(scheduler),
      admission_(make_admission(config)),
      balancer_(make_load_balancer(config, *this)),
      second_lanes_(config.second_lanes) {
  std::iota(first_lanes_.begin(), first_lanes_.end(), Priority{0});
  if (balancer_ || second_lanes_ != first_lanes_) forwarding_ = this;
  for (Priority first = 0; first < kPriorities; ++first) {
    if (second_lanes_[first] != first) first_lanes_[second_lanes_[first]] = first;
  }
}

void Switch::set_load_balancer(std::unique_ptr<LoadBalancer> balancer) {
  balancer_ = std::move(balancer);
  if (forwarding_ == nullptr) forwarding_ = this;
}

void Switch::add_detour(const Detour& detour) {
  detours_.push_back(detour);
  forget_routes();
}

void Switch::remove_detour(const Detour& detour) {
  detours_.erase(std::ranges::find(detours_, detour));
  forget_routes();
}

SwitchPort* Switch::look_up(const Packet& packet) const {
  PortId egress = routing_.next_hop(node_, packet.destination, packet.path_hash);
  for (const Detour& detour : detours_) {
    if (detour.host == routing_.topology().port(packet.destination).node) egress = detour.egress;
  }
  return egress == kNoPort ? nullptr : ports_[egress];
}

SwitchPort* Switch::balance(Time now, const Packet& packet, SwitchPort& ingress) {
  const std::span<const PortId> hops = routing_.next_hops(node_, packet.destination);
  if (hops.empty()) return nullptr;
  SwitchPort& egress = port(balancer_->choose(now, packet, ingress, hops));
  WEIR_ASSERT(&egress.owner() == this);
  return &egress;
}

void Switch::forward(Time now, const Packet& packet, SwitchPort& ingress) {
  SwitchPort* egress =
      balancer_ && detours_.empty() ? balance(now, packet, ingress) : route(packet);
  const auto [first, second] = lanes_of(packet.priority);
  if (egress == nullptr || second == first) {
    ingress.forward(now, packet, egress);
  } else if (ingress.admit(now, packet, *egress)) {
    const bool changes = takes_second_lane(routing_.topology(), ingress.id(),
                                           packet.priority == second, egress->id());
    egress->push(now, packet, changes ? second : first, &ingress);
  }
}

}  // namespace weir
