// An output-queued, store-and-forward switch. Its ports share one buffer.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "weir/core/link/port.h"
#include "weir/core/link/priority_scheduler.h"
#include "weir/core/switch/egress_queue.h"
#include "weir/core/switch/shared_buffer.h"
#include "weir/core/topology/routing.h"

namespace weir {

class SwitchPort;

// Decides what becomes of the packets that reach a switch, where ECMP alone does not.
class Forwarding : Pinned {
 public:
  virtual ~Forwarding() = default;
  virtual void forward(Time now, const Packet& packet, SwitchPort& ingress) = 0;
};

// What the ports of one switch have in common.
struct Switch {
  // A flow's packets all leave by one port, so the last answer for a queue pair is kept.
  struct KnownRoute {
    uint32_t path_hash = 0;
    PortId destination = kNoPort;
    SwitchPort* egress = nullptr;
  };

  Switch(const Scenario& scenario, NodeId id, Routing& routes,
         const std::vector<std::unique_ptr<Port>>& all_ports);

  // Null if there is no route.
  SwitchPort* route(const Packet& packet) {
    KnownRoute& known = known_routes[packet.qp % known_routes.size()];
    if (known.path_hash != packet.path_hash || known.destination != packet.destination) {
      known = {packet.path_hash, packet.destination, look_up(packet)};
    }
    return known.egress;
  }
  [[gnu::noinline, gnu::flatten]] SwitchPort* look_up(const Packet& packet) const;
  // After any change to `routing` or `detours`.
  void forget_routes() { known_routes = {}; }

  SwitchPort& port(PortId id) const;

  NodeId node;
  PriorityMask lossless = 0;  // by PFC
  PriorityMask marking = 0;
  std::optional<Priority> trimmed_priority;  // if it trims what it has no room for
  Forwarding* forwarding = nullptr;
  uint64_t trims = 0;
  SharedBuffer buffer;
  Routing& routing;
  const std::vector<std::unique_ptr<Port>>& fabric_ports;
  std::vector<Detour> detours;
  const Topology& topology;
  SchedulingRules scheduling;
  std::array<KnownRoute, 128> known_routes{};
};

class SwitchPort final : public Port {
 public:
  SwitchPort(const Scenario& scenario, PortId id, Switch& owner, Backend& backend);

  // Forwards by the model's own routing.
  [[gnu::flatten]] void arrive(Time now, const Packet& packet) override;
  // Forwards where something else has decided: in the lab, Open vSwitch. Null is no route.
  void forward(Time now, const Packet& packet, SwitchPort* egress);

  // The parts of that, for a Forwarding. This charges a packet to the buffer, or drops it.
  bool admit(Time now, const Packet& packet, SwitchPort& egress);
  void release(Time now, const Packet& packet);
  // For a packet that ends at this switch.
  void consume(Time now, const Packet& packet);
  // Queues a packet on this port, to leave on `lane`. Then `ingress`, if any, releases it.
  void push(Time now, const Packet& packet, Priority lane, SwitchPort* ingress,
            Time waited = Time());
  bool discards(Priority lane) const { return (discarding_ & mask_of(lane)) != 0; }

  [[gnu::flatten]] void ring(Time now) override;

  const Thresholds& thresholds(Priority priority) const { return lanes_[priority].thresholds; }
  void set_thresholds(Time now, Priority priority, const Thresholds& thresholds);
  // Takes over the limits that are not among the thresholds.
  void follow_policy(Time now, const Scenario& scenario);
  EgressQueue& queue(Priority priority) { return lanes_[priority].queue; }
  Switch& owner() const { return switch_; }
  // For the watchdog: drops what these queues hold and all that comes for them.
  void discard(Time now, PriorityMask priorities);

 private:
  friend Port;

  struct alignas(64) Lane {
    IngressAccount account;
    BufferLimit limit;
    alignas(64) EgressQueue queue;
    Thresholds thresholds;
  };

  const Packet* take_next(Time now, PriorityMask blocked);
  Time next_work(PriorityMask blocked) const {
    return without(backlogged_, blocked) != 0 ? Time() : kNever;
  }

  [[gnu::noinline, gnu::flatten]] void enqueue(Time now, const Packet& packet, SwitchPort& egress);
  [[gnu::noinline]] bool admit_without_pfc(Time now, const Packet& packet, SwitchPort& egress);
  [[gnu::noinline]] PriorityMask give_data_a_turn(PriorityMask eligible);
  void resume_if_drained(Time now, Priority priority);
  bool is_lossless(Priority priority) const { return (switch_.lossless & mask_of(priority)) != 0; }

  Switch& switch_;
  PriorityMask backlogged_ = 0;
  PriorityMask discarding_ = 0;
  uint32_t headers_in_a_row_ = 0;  // while data waited
  PriorityScheduler turns_;
  RandomStream marking_draws_;
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
