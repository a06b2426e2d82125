// An output-queued, store-and-forward switch. Its ports share one buffer.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "weir/core/fabric/egress_queue.h"
#include "weir/core/fabric/port.h"
#include "weir/core/fabric/round_robin.h"
#include "weir/core/fabric/shared_buffer.h"
#include "weir/core/scenario.h"
#include "weir/core/topology/routing.h"

namespace weir {

// What remains of a switch's buffer once every lossless ingress has its reserve and headroom.
Bytes shared_pool_size(const Scenario& scenario, NodeId node);

// What the ports of one switch have in common.
struct Switch {
  Switch(const Scenario& scenario, NodeId id, Routing& routes,
         const std::vector<std::unique_ptr<Port>>& all_ports);

  NodeId node;
  SharedBuffer buffer;
  Routing& routing;
  const std::vector<std::unique_ptr<Port>>& fabric_ports;
  PriorityMask lossless = 0;
  PriorityMask marking = 0;
  PriorityMask strict = 0;  // served before the others, which take turns
};

class SwitchPort final : public Port {
 public:
  SwitchPort(const Scenario& scenario, PortId id, Switch& owner, Backend& backend);

  // Forwards by the model's own routing.
  void receive(Time now, Packet packet) override;
  // Forwards where something else has decided: in the lab, Open vSwitch. kNoPort is no route.
  void forward(Time now, const Packet& packet, PortId egress);

  const Thresholds& thresholds(Priority priority) const { return lanes_[priority].thresholds; }
  void set_thresholds(Time now, Priority priority, const Thresholds& thresholds);
  EgressQueue& queue(Priority priority) { return lanes_[priority].queue; }
  const SharedBuffer& buffer() const { return switch_.buffer; }

 private:
  struct Lane {
    Thresholds thresholds;
    IngressAccount account;
    EgressQueue queue;
  };

  bool take_next(Time now, PriorityMask blocked, Packet& packet) override;
  Time next_work(PriorityMask blocked) const override;
  bool admit(Time now, const Packet& packet, SwitchPort& egress);
  void release(Time now, const Packet& packet);
  void resume_if_drained(Time now, Priority priority);
  bool is_lossless(Priority priority) const { return (switch_.lossless & mask_of(priority)) != 0; }

  Switch& switch_;
  PriorityMask backlogged_ = 0;
  RoundRobin turns_;
  RandomStream marking_draws_;
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
