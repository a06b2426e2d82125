#include "weir/core/switch/switch_port.h"

namespace weir {

SwitchPort::SwitchPort(const PortConfig& config, const LaneConfigs& lanes, Switch& owner)
    : Port(config, owner.scheduler()),
      switch_(owner),
      cnp_priority_(config.cnp_priority),
      turns_(owner.scheduling()),
      marking_draws_(config.seed, Draw::marking, config.id) {
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    lanes_[priority].thresholds = lanes[priority].thresholds;
    lanes_[priority].limit = lanes[priority].limit;
    lanes_[priority].account.headroom_size = lanes[priority].headroom;
    lanes_[priority].account.has_pfc = lanes[priority].has_pfc;
  }
}

void SwitchPort::set_fixed_limits(Time now, const LaneConfigs& lanes) {
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    lanes_[priority].limit.fixed = lanes[priority].limit.fixed;
    lanes_[priority].limit.resume_gap = lanes[priority].limit.resume_gap;
    resume_if_drained(now, priority);
  }
}

void SwitchPort::set_marking(Marking* marking) {
  marking_ = marking;
  always_queued_ = marking_ != nullptr ? UINT8_MAX : discarding_;
}

void SwitchPort::expect(const Packet& packet) const {
  prefetch(&lanes_[packet.priority]);
  const SwitchPort* const out = switch_.likely_route(packet);
  if (out == nullptr) return;
  out->prefetch_transmitter();
  prefetch(&out->backlogged_);
  prefetch(&out->lanes_[packet.priority].queue, 128);
}

void SwitchPort::arrive(Time now, const Packet& packet) {
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
  } else if (Forwarding* forwarding = switch_.forwarding()) [[unlikely]] {
    forwarding->forward(now, packet, *this);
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
  if (cnp_priority_ && packet.kind == PacketKind::cnp && packet.priority != *cnp_priority_)
      [[unlikely]]
    return forward_as(*cnp_priority_, now, packet, egress);
  SwitchPort& out = *egress;
  const PriorityMask lane = mask_of(packet.priority);
  const bool is_clear =
      (out.backlogged_ | ((out.always_queued_ | out.blocked()) & lane)) == 0 && out.is_free(now);
  const Lane& own = lanes_[packet.priority];
  if (is_clear && switch_.pauses(packet.priority) &&
      switch_.buffer().is_untouched_by(own.account, packet.size(), own.limit)) {
    // The usual case, and the same as queueing it and taking it out again.
    out.queue(packet.priority).count_departure(packet, Time());
    out.transmit(now, packet);
  } else {
    enqueue(now, packet, out);
  }
}

void SwitchPort::forward_as(Priority priority, Time now, Packet packet, SwitchPort* egress) {
  packet.priority = priority;
  forward(now, packet, egress);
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
  serve(*this, now);
}

bool SwitchPort::admit(Time now, const Packet& packet, SwitchPort& egress) {
  if (!switch_.pauses(packet.priority))
    return switch_.admission().admit(now, packet, *this, egress);
  SharedBuffer& buffer = switch_.buffer();
  Lane& lane = lanes_[packet.priority];
  const bool admitted = buffer.admit(lane.account, packet.size(), lane.limit);
  if (!lane.account.has_pfc) [[unlikely]] {
    if (!admitted) drop(packet, DropReason::queue_full);
    return admitted;
  }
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
  if (!switch_.pauses(packet.priority)) return switch_.admission().release(now, packet, *this);
  switch_.buffer().release(lanes_[packet.priority].account, packet.size());
  resume_if_drained(now, packet.priority);
}

void SwitchPort::resume_if_drained(Time now, Priority priority) {
  Lane& lane = lanes_[priority];
  if (lane.account.congested && switch_.buffer().may_resume(lane.account, lane.limit)) {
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
  set_marking(marking_);
  backlogged_ = without(backlogged_, priorities);
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    while ((priorities & mask_of(priority)) != 0 && !queue(priority).empty()) {
      const EgressQueue::Entry& entry = queue(priority).remove();
      if (entry.ingress != nullptr) entry.ingress->release(now, entry.packet);
      drop(entry.packet, DropReason::watchdog);
    }
  }
}

void SwitchPort::mark(Time now, Packet& packet, Priority priority, Time waited) {
  Lane& lane = lanes_[priority];
  const Bytes depth = lane.queue.marking_depth();
  lane.queue.mark(packet, lane.thresholds, [&] {
    if (marking_ == nullptr) [[likely]]
      return red_marks(depth, lane.thresholds, marking_draws_);
    return marking_->should_mark(
        now, packet, {depth, waited, link().rate, priority, lane.thresholds}, marking_draws_);
  });
}

const Packet* SwitchPort::take_next(Time now, PriorityMask blocked) {
  const PriorityMask eligible = without(backlogged_, blocked);
  if (eligible == 0) return nullptr;
  const Priority priority = turns_.pick(eligible);
  EgressQueue& from = queue(priority);
  auto& [since, ingress, packet] = from.remove();
  from.count_departure(packet, now - since);
  if (from.empty()) backlogged_ = without(backlogged_, mask_of(priority));
  turns_.charge(priority, packet.size());
  if (switch_.marks(priority)) mark(now, packet, priority, now - since);
  if (ingress != nullptr) ingress->release(now, packet);
  // It has changed lanes. A write for every packet would stall the copy that follows.
  if (packet.priority != priority) [[unlikely]]
    packet.priority = priority;
  return &packet;
}

}  // namespace weir
