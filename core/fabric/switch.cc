#include "weir/core/fabric/switch.h"

#include "weir/core/transport/roce.h"

namespace weir {
namespace {

Bytes headroom_of(const Scenario& scenario, const TrafficClass& traffic_class, LinkSpec link) {
  return traffic_class.pfc.headroom.value_or(
      required_headroom(link.rate, link.delay, largest_frame(scenario.transport.mtu)));
}

}  // namespace

Bytes shared_pool_size(const Scenario& scenario, NodeId node) {
  Bytes pool = scenario.switch_buffer;
  for (const PortId port : scenario.topology.node(node).ports) {
    for (const TrafficClass& traffic_class : scenario.policy.classes) {
      if (!traffic_class.lossless) continue;
      pool -= SharedBuffer::kReserve +
              headroom_of(scenario, traffic_class, scenario.topology.port(port).link);
    }
  }
  return pool;
}

Switch::Switch(const Scenario& scenario, NodeId id, Routing& routes,
               const std::vector<std::unique_ptr<Port>>& all_ports)
    : node(id),
      buffer(shared_pool_size(scenario, id), largest_frame(scenario.transport.mtu) * 3),
      routing(routes),
      fabric_ports(all_ports),
      strict(mask_of(scenario.policy.cnp_priority)) {
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    if (traffic_class.lossless) lossless |= mask_of(traffic_class.priority);
    if (traffic_class.ecn) marking |= mask_of(traffic_class.priority);
  }
}

SwitchPort::SwitchPort(const Scenario& scenario, PortId id, Switch& owner, Backend& backend)
    : Port(id, scenario.topology.port(id).link, scenario.seed, backend),
      switch_(owner),
      marking_draws_(scenario.seed, Draw::marking, id) {
  for (Lane& lane : lanes_) lane.thresholds.pfc_alpha = PfcSettings{}.alpha;
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    Lane& lane = lanes_[traffic_class.priority];
    lane.thresholds = initial_thresholds(traffic_class, link().rate);
    lane.account.headroom_size = headroom_of(scenario, traffic_class, link());
  }
}

void SwitchPort::receive(Time now, Packet packet) {
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
    return;
  }
  forward(now, packet,
          switch_.routing.next_hop(switch_.node, packet.destination, packet.path_hash));
}

void SwitchPort::forward(Time now, const Packet& packet, PortId egress) {
  if (egress == kNoPort) {
    drop(packet, DropReason::no_route);
    return;
  }
  auto& out = static_cast<SwitchPort&>(*switch_.fabric_ports[egress]);
  if (!admit(now, packet, out)) return;
  EgressQueue& queue = out.queue(packet.priority);
  queue.push({packet, now, this});
  out.backlogged_ |= mask_of(packet.priority);
  out.ring(now);
  queue.note_depth();  // only now, so that a packet that did not wait is no queue
}

bool SwitchPort::admit(Time now, const Packet& packet, SwitchPort& egress) {
  SharedBuffer& buffer = switch_.buffer;
  if (!is_lossless(packet.priority)) {
    const Lane& out = egress.lanes_[packet.priority];
    if (buffer.admit_lossy(packet.size(), out.queue.depth(), out.thresholds.pfc_alpha)) return true;
    egress.drop(packet, DropReason::queue_full);
    return false;
  }
  Lane& lane = lanes_[packet.priority];
  const bool admitted = buffer.admit(lane.account, packet.size(), lane.thresholds.pfc_alpha);
  if (!admitted) drop(packet, DropReason::headroom_full);
  // With nothing held, no departure would ever end the pause.
  const bool overflowed = !admitted && lane.account.held > 0_B;
  if (!lane.account.congested &&
      (overflowed || buffer.should_pause(lane.account, lane.thresholds.pfc_alpha))) {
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
  if (lane.account.congested &&
      switch_.buffer.may_resume(lane.account, lane.thresholds.pfc_alpha)) {
    lane.account.congested = false;
    flow_control().set_congested(now, priority, false);
  }
}

void SwitchPort::set_thresholds(Time now, Priority priority, const Thresholds& thresholds) {
  lanes_[priority].thresholds = thresholds;
  resume_if_drained(now, priority);
}

bool SwitchPort::take_next(Time now, PriorityMask blocked, Packet& packet) {
  const PriorityMask eligible = without(backlogged_, blocked);
  if (eligible == 0) return false;
  const PriorityMask urgent = eligible & switch_.strict;
  const Priority priority = urgent != 0 ? highest_of(urgent) : turns_.pick(eligible);

  Lane& lane = lanes_[priority];
  const EgressQueue::Entry entry = lane.queue.pop(now);
  if (lane.queue.empty()) backlogged_ = without(backlogged_, mask_of(priority));
  packet = entry.packet;
  if ((switch_.marking & mask_of(priority)) != 0) {
    lane.queue.mark(packet, lane.thresholds, marking_draws_);
  }
  entry.ingress->release(now, packet);
  return true;
}

Time SwitchPort::next_work(PriorityMask blocked) const {
  return without(backlogged_, blocked) != 0 ? Time() : kNever;
}

}  // namespace weir
