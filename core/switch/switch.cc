#include "weir/core/switch/switch.h"

#include <bit>

#include "weir/core/link/credits.h"
#include "weir/core/topology/buffer_sizes.h"

namespace weir {

Switch::Switch(const Scenario& scenario, NodeId id, Routing& routes,
               const std::vector<std::unique_ptr<Port>>& all_ports)
    : node(id),
      lossless(scenario.switching.lanes_of(paused_priorities(scenario))),
      buffer(shared_pool_size(scenario, id)),
      routing(routes),
      fabric_ports(all_ports),
      topology(scenario.topology),
      scheduling(scenario.policy) {
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    const Priority first = traffic_class.priority;
    const PriorityMask lanes = scenario.switching.lanes_of(mask_of(first));
    if (traffic_class.marks) marking |= lanes;
    if (traffic_class.strict) scheduling.strict |= lanes;
    scheduling.cost_per_byte[scenario.switching.second_lanes[first]] =
        scheduling.cost_per_byte[first];
  }
  if (scenario.transport.trims()) trimmed_priority = scenario.transport.uec.control_priority;
}

SwitchPort& Switch::port(PortId id) const { return static_cast<SwitchPort&>(*fabric_ports[id]); }

SwitchPort::SwitchPort(const Scenario& scenario, PortId id, Switch& owner, Backend& backend)
    : Port(scenario, id, backend),
      switch_(owner),
      turns_(owner.scheduling),
      marking_draws_(scenario.seed, Draw::marking, id) {
  for (Lane& lane : lanes_) lane.thresholds.pfc_alpha = lane.limit.alpha = PfcSettings{}.alpha;
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    Lane& lane = lanes_[traffic_class.priority];
    lane.thresholds = initial_thresholds(traffic_class, link().rate);
    lane.limit.alpha = lane.thresholds.pfc_alpha;
    lane.account.headroom_size = headroom_of(scenario, traffic_class, id);
  }
  follow_policy(Time(), scenario);
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    const Lane& first = lanes_[traffic_class.priority];
    Lane& second = lanes_[scenario.switching.second_lanes[traffic_class.priority]];
    second.account = first.account;
    second.limit = first.limit;
    second.thresholds = first.thresholds;
  }
}

void SwitchPort::follow_policy(Time now, const Scenario& scenario) {
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    const auto& [ecn, pfc, queue_limit] = traffic_class.tuning_at(link().rate);
    BufferLimit& limit = lanes_[traffic_class.priority].limit;
    limit.fixed = queue_limit.value_or(pfc.threshold.value_or(0_B));
    limit.resume_gap = pfc.resume_gap.value_or(scenario.transport.largest_frame() * 3);
    resume_if_drained(now, traffic_class.priority);
  }
}

SwitchPort* Switch::look_up(const Packet& packet) const {
  PortId egress = routing.next_hop(node, packet.destination, packet.path_hash);
  for (const Detour& detour : detours) {
    if (detour.host == topology.port(packet.destination).node) egress = detour.egress;
  }
  return egress == kNoPort ? nullptr : &port(egress);
}

void SwitchPort::ring(Time now) { serve(*this, now); }

void SwitchPort::arrive(Time now, const Packet& packet) {
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
  } else if (switch_.forwarding != nullptr) [[unlikely]] {
    switch_.forwarding->forward(now, packet, *this);
  } else {
    forward(now, packet, switch_.route(packet));
  }
}

void SwitchPort::forward(Time now, const Packet& packet, SwitchPort* egress) {
  if (egress == nullptr) {
    consume(now, packet);
    drop(packet, DropReason::no_route);
    return;
  }
  SwitchPort& out = *egress;
  const PriorityMask lane = mask_of(packet.priority);
  const bool is_clear =
      (out.backlogged_ | ((out.discarding_ | out.blocked()) & lane)) == 0 && out.is_free(now);
  const Lane& own = lanes_[packet.priority];
  if (is_clear && is_lossless(packet.priority) &&
      switch_.buffer.is_untouched_by(own.account, packet.size(), own.limit)) {
    // The usual case, and the same as queueing it and taking it out again.
    out.queue(packet.priority).count_departure(packet, Time());
    out.transmit(now, packet);
  } else {
    enqueue(now, packet, out);
  }
}

void SwitchPort::enqueue(Time now, const Packet& packet, SwitchPort& egress) {
  if (egress.discards(packet.priority)) {
    egress.drop(packet, DropReason::watchdog);
  } else if (admit(now, packet, egress)) {
    egress.push(now, packet, packet.priority, this);
  }
}

void SwitchPort::push(Time now, const Packet& packet, Priority lane, SwitchPort* ingress,
                      Time waited) {
  queue(lane).push(now - waited, packet, ingress);
  backlogged_ |= mask_of(lane);
  ring(now);
}

bool SwitchPort::admit_without_pfc(Time now, const Packet& packet, SwitchPort& egress) {
  if (credits() != nullptr) {
    if (credits()->take_in(now, packet)) return true;
    drop(packet, DropReason::queue_full);
    return false;
  }
  const Lane& out = egress.lanes_[packet.priority];
  if (switch_.buffer.admit_lossy(packet.size(), out.queue.depth(), out.limit)) return true;
  if (!switch_.trimmed_priority || packet.kind != PacketKind::data) {
    egress.drop(packet, DropReason::queue_full);
    return false;
  }
  Packet header = packet;
  header.kind = PacketKind::trimmed;
  header.priority = *switch_.trimmed_priority;
  header.set_size(kMinimumFrame);
  ++switch_.trims;
  enqueue(now, header, egress);
  return false;
}

void SwitchPort::consume(Time now, const Packet& packet) {
  if (credits() != nullptr && credits()->take_in(now, packet)) credits()->give_back(now, packet);
}

bool SwitchPort::admit(Time now, const Packet& packet, SwitchPort& egress) {
  if (!is_lossless(packet.priority)) return admit_without_pfc(now, packet, egress);
  SharedBuffer& buffer = switch_.buffer;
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
    credits() != nullptr ? credits()->give_back(now, packet)
                         : switch_.buffer.release_lossy(packet.size());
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
      const EgressQueue::Entry& entry = queue(priority).remove();
      if (entry.ingress != nullptr) entry.ingress->release(now, entry.packet);
      drop(entry.packet, DropReason::watchdog);
    }
  }
}

// Each trimmed header brings its packet back, to be trimmed again. With enough senders those alone
// would fill the link for ever.
PriorityMask SwitchPort::give_data_a_turn(PriorityMask eligible) {
  constexpr uint32_t kMostHeadersInARow = 16;
  const PriorityMask data = without(eligible, mask_of(*switch_.trimmed_priority));
  if (data != 0 && data != eligible && headers_in_a_row_++ < kMostHeadersInARow) return eligible;
  headers_in_a_row_ = 0;
  return data != 0 ? data : eligible;
}

const Packet* SwitchPort::take_next(Time now, PriorityMask blocked) {
  PriorityMask eligible = without(backlogged_, blocked);
  if (eligible == 0) return nullptr;
  if (switch_.trimmed_priority) [[unlikely]]
    eligible = give_data_a_turn(eligible);
  const Priority priority = turns_.pick(eligible);
  Lane& lane = lanes_[priority];
  auto& [since, ingress, packet] = lane.queue.remove();
  lane.queue.count_departure(packet, now - since);
  if (lane.queue.empty()) backlogged_ = without(backlogged_, mask_of(priority));
  turns_.charge(priority, packet.size());
  if ((switch_.marking & mask_of(priority)) != 0)
    lane.queue.mark(packet, lane.thresholds, marking_draws_);
  if (ingress != nullptr) ingress->release(now, packet);
  packet.priority = priority;  // which differs if it has changed lanes
  return &packet;
}

}  // namespace weir
