#include "weir/core/fabric/switch.h"

namespace weir {
namespace {

Bytes headroom_of(const Scenario& scenario, const TrafficClass& traffic_class, PortId port) {
  const LinkSpec& link = scenario.topology.port(port).link;
  return traffic_class.tuning_at(link.rate).pfc.headroom.value_or(required_headroom(
      link.rate, scenario.topology.round_trip(port), scenario.transport.largest_frame()));
}

}  // namespace

Bytes shared_pool_size(const Scenario& scenario, NodeId node) {
  Bytes pool = scenario.switch_buffer;
  for (const PortId port : scenario.topology.node(node).ports) {
    for (const TrafficClass& traffic_class : scenario.policy.classes) {
      if (!traffic_class.lossless) continue;
      pool -= SharedBuffer::kReserve + headroom_of(scenario, traffic_class, port);
    }
  }
  return pool;
}

Switch::Switch(const Scenario& scenario, NodeId id, Routing& routes,
               const std::vector<std::unique_ptr<Port>>& all_ports)
    : node(id),
      lossless(scenario.policy.lossless_priorities()),
      buffer(shared_pool_size(scenario, id)),
      routing(routes),
      fabric_ports(all_ports),
      topology(scenario.topology),
      scheduling(scenario.policy) {
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    if (traffic_class.marks) marking |= mask_of(traffic_class.priority);
  }
}

SwitchPort::SwitchPort(const Scenario& scenario, PortId id, Switch& owner, Backend& backend)
    : Port(scenario, id, backend),
      switch_(owner),
      turns_(owner.scheduling),
      marking_draws_(scenario.seed, Draw::marking, id) {
  for (Lane& lane : lanes_) lane.thresholds.pfc_alpha = lane.limit.alpha = PfcSettings{}.alpha;
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    const PfcSettings& pfc = traffic_class.tuning_at(link().rate).pfc;
    Lane& lane = lanes_[traffic_class.priority];
    lane.thresholds = initial_thresholds(traffic_class, link().rate);
    lane.limit = {pfc.alpha, pfc.threshold.value_or(0_B),
                  pfc.resume_gap.value_or(scenario.transport.largest_frame() * 3)};
    lane.account.headroom_size = headroom_of(scenario, traffic_class, id);
  }
}

PortId SwitchPort::route(const Packet& packet) const {
  for (const Switch::Detour& detour : switch_.detours) {
    if (detour.host == switch_.topology.port(packet.destination).node) return detour.egress;
  }
  return switch_.routing.next_hop(switch_.node, packet.destination, packet.path_hash);
}

void SwitchPort::receive(Time now, const Packet& packet) {
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
  } else {
    forward(now, packet, route(packet));
  }
}

void SwitchPort::forward(Time now, const Packet& packet, PortId egress) {
  if (egress == kNoPort) {
    drop(packet, DropReason::no_route);
    return;
  }
  auto& out = static_cast<SwitchPort&>(*switch_.fabric_ports[egress]);
  const PriorityMask lane = mask_of(packet.priority);
  if ((out.discarding_ & lane) != 0) {
    out.drop(packet, DropReason::watchdog);
    return;
  }
  if (!admit(now, packet, out)) return;
  EgressQueue& queue = out.queue(packet.priority);
  if (out.backlogged_ == 0 && (out.blocked() & lane) == 0 && out.is_free(now)) {
    // The usual case, and the same as queueing it and taking it out again.
    queue.pass(packet);
    release(now, packet);
    out.transmit(now, packet);
    return;
  }
  queue.push({packet, now, this});
  out.backlogged_ |= lane;
  out.ring(now);
  queue.note_depth();  // only now, so that a packet that did not wait is no queue
}

bool SwitchPort::admit(Time now, const Packet& packet, SwitchPort& egress) {
  SharedBuffer& buffer = switch_.buffer;
  if (!is_lossless(packet.priority)) {
    const Lane& out = egress.lanes_[packet.priority];
    if (buffer.admit_lossy(packet.size(), out.queue.depth(), out.limit)) return true;
    egress.drop(packet, DropReason::queue_full);
    return false;
  }
  Lane& lane = lanes_[packet.priority];
  const bool admitted = buffer.admit(lane.account, packet.size(), lane.limit);
  if (!admitted) drop(packet, DropReason::headroom_full);
  // With nothing held, no departure would ever end the pause.
  const bool overflowed = !admitted && lane.account.held > 0_B;
  if (!lane.account.congested && (overflowed || buffer.should_pause(lane.account, lane.limit))) {
    lane.account.congested = true;
    flow_control().set_congested(now, packet.priority, true);
  }
  return admitted;
}

void SwitchPort::release(Time now, const Packet& packet) {
  if (!is_lossless(packet.priority)) {
    switch_.buffer.release_lossy(packet.size());
    return;
  }
  switch_.buffer.release(lanes_[packet.priority].account, packet.size());
  resume_if_drained(now, packet.priority);
}

void SwitchPort::resume_if_drained(Time now, Priority priority) {
  Lane& lane = lanes_[priority];
  if (lane.account.congested && switch_.buffer.may_resume(lane.account, lane.limit)) {
    lane.account.congested = false;
    flow_control().set_congested(now, priority, false);
  }
}

void SwitchPort::set_thresholds(Time now, Priority priority, const Thresholds& thresholds) {
  lanes_[priority].thresholds = thresholds;
  lanes_[priority].limit.alpha = thresholds.pfc_alpha;
  resume_if_drained(now, priority);
}

void SwitchPort::discard(Time now, PriorityMask priorities) {
  discarding_ = priorities;
  backlogged_ = without(backlogged_, priorities);
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    while ((priorities & mask_of(priority)) != 0 && !queue(priority).empty()) {
      const EgressQueue::Entry entry = queue(priority).remove();
      entry.ingress->release(now, entry.packet);
      drop(entry.packet, DropReason::watchdog);
    }
  }
}

bool SwitchPort::take_next(Time now, PriorityMask blocked, Packet& packet) {
  const PriorityMask eligible = without(backlogged_, blocked);
  if (eligible == 0) return false;
  const Priority priority = turns_.pick(eligible);
  Lane& lane = lanes_[priority];
  const EgressQueue::Entry entry = lane.queue.pop(now);
  if (lane.queue.empty()) backlogged_ = without(backlogged_, mask_of(priority));
  packet = entry.packet;
  turns_.charge(priority, packet.size());
  if ((switch_.marking & mask_of(priority)) != 0) {
    lane.queue.mark(packet, lane.thresholds, marking_draws_);
  }
  entry.ingress->release(now, packet);
  return true;
}

}  // namespace weir
