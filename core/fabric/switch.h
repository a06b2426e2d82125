// An output-queued, store-and-forward switch. Its ports share one buffer.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "weir/core/fabric/egress_queue.h"
#include "weir/core/fabric/port.h"
#include "weir/core/fabric/priority_scheduler.h"
#include "weir/core/fabric/shared_buffer.h"
#include "weir/core/topology/routing.h"

namespace weir {

// What remains of a switch's buffer once every lossless ingress has its reserve and headroom.
Bytes shared_pool_size(const Scenario& scenario, NodeId node);

// What the ports of one switch have in common.
struct Switch {
  // A wrong route: packets for `host` leave by `egress`.
  struct Detour {
    NodeId host;
    PortId egress;
    bool operator==(const Detour&) const = default;
  };

  Switch(const Scenario& scenario, NodeId id, Routing& routes,
         const std::vector<std::unique_ptr<Port>>& all_ports);

  NodeId node;
  PriorityMask lossless = 0;
  PriorityMask marking = 0;
  SharedBuffer buffer;
  Routing& routing;
  const std::vector<std::unique_ptr<Port>>& fabric_ports;
  std::vector<Detour> detours;
  const Topology& topology;
  SchedulingRules scheduling;
};

class SwitchPort final : public Port {
 public:
  SwitchPort(const Scenario& scenario, PortId id, Switch& owner, Backend& backend);

  // Forwards by the model's own routing.
  [[gnu::flatten]] void arrive(Time now, const Packet& packet) override;
  // Forwards where something else has decided: in the lab, Open vSwitch. kNoPort is no route.
  void forward(Time now, const Packet& packet, PortId egress);
  [[gnu::flatten]] void ring(Time now) override;

  const Thresholds& thresholds(Priority priority) const { return lanes_[priority].thresholds; }
  void set_thresholds(Time now, Priority priority, const Thresholds& thresholds);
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
  PortId route(const Packet& packet) const;
  [[gnu::noinline, gnu::flatten]] void enqueue(Time now, const Packet& packet, SwitchPort& egress);
  bool admit(Time now, const Packet& packet, SwitchPort& egress);
  void release(Time now, const Packet& packet);
  void resume_if_drained(Time now, Priority priority);
  bool is_lossless(Priority priority) const { return (switch_.lossless & mask_of(priority)) != 0; }

  Switch& switch_;
  PriorityMask backlogged_ = 0;
  PriorityMask discarding_ = 0;
  PriorityScheduler turns_;
  RandomStream marking_draws_;
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
