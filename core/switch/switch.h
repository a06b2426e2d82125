#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "weir/core/engine/scheduler.h"
#include "weir/core/switch/admission.h"
#include "weir/core/switch/load_balancer.h"
#include "weir/core/switch/shared_buffer.h"
#include "weir/core/topology/routing.h"

namespace weir {

// Decides what becomes of the packets that reach a switch, where ECMP alone does not.
class Forwarding : Immovable {
 public:
  virtual ~Forwarding() = default;
  virtual void forward(Time now, const Packet& packet, SwitchPort& ingress) = 0;
};

// An output-queued, store-and-forward switch: the buffer and the routes that its ports share. As a
// Forwarding, it goes by its routes, its load balancer and its lanes.
class Switch final : public Forwarding {
 public:
  // `ports` has those of the whole fabric by their ids, with null for NICs.
  Switch(const SwitchConfig& config, Scheduler& scheduler, Routing& routing,
         std::span<SwitchPort* const> ports);

  void forward(Time now, const Packet& packet, SwitchPort& ingress) override;
  // By ECMP. Null if there is no route.
  SwitchPort* route(const Packet& packet) {
    // A flow's packets all leave by one port, so the last answer for a queue pair is kept.
    KnownRoute& known = known_routes_[packet.qp % known_routes_.size()];
    if (known.path_hash != packet.path_hash || known.destination != packet.destination) {
      known = {packet.path_hash, packet.destination, look_up(packet)};
    }
    return known.egress;
  }
  // A guess that costs no search: where the last packet of this queue pair went, or null.
  const SwitchPort* likely_route(const Packet& packet) const {
    return known_routes_[packet.qp % known_routes_.size()].egress;
  }
  // After any change to the routing.
  void forget_routes() { known_routes_ = {}; }
  void add_detour(const Detour& detour);
  void remove_detour(const Detour& detour);

  // Null if ECMP alone decides.
  Forwarding* forwarding() const { return forwarding_; }
  void set_forwarding(Forwarding& forwarding) { forwarding_ = &forwarding; }
  void set_load_balancer(std::unique_ptr<LoadBalancer> balancer);
  void set_scheduling(const SchedulingRules& rules) { scheduling_ = rules; }

  NodeId node() const { return node_; }
  SwitchPort& port(PortId id) const {
    WEIR_ASSERT(ports_[id] != nullptr);
    return *ports_[id];
  }
  Scheduler& scheduler() const { return scheduler_; }
  Routing& routing() const { return routing_; }
  SharedBuffer& buffer() { return buffer_; }
  Admission& admission() const { return *admission_; }
  const SchedulingRules& scheduling() const { return scheduling_; }
  bool pauses(Priority priority) const { return (paused_ & mask_of(priority)) != 0; }
  bool marks(Priority priority) const { return (marking_ & mask_of(priority)) != 0; }
  // The first and second lane of whichever class uses this one. Most have only one.
  std::pair<Priority, Priority> lanes_of(Priority lane) const {
    return {first_lanes_[lane], second_lanes_[first_lanes_[lane]]};
  }

 private:
  struct KnownRoute {
    uint32_t path_hash = 0;
    PortId destination = kNoPort;
    SwitchPort* egress = nullptr;
  };

  [[gnu::noinline, gnu::flatten]] SwitchPort* look_up(const Packet& packet) const;
  SwitchPort* balance(Time now, const Packet& packet, SwitchPort& ingress);

  NodeId node_;
  PriorityMask paused_;
  PriorityMask marking_;
  Forwarding* forwarding_ = nullptr;
  SharedBuffer buffer_;
  SchedulingRules scheduling_;
  Routing& routing_;
  std::span<SwitchPort* const> ports_;
  std::vector<Detour> detours_;
  Scheduler& scheduler_;
  std::unique_ptr<Admission> admission_;
  std::unique_ptr<LoadBalancer> balancer_;
  LaneMap first_lanes_{};
  LaneMap second_lanes_;
  std::array<KnownRoute, 128> known_routes_{};
};

}  // namespace weir
