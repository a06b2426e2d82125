#include "weir/core/nic/nic.h"

#include "weir/core/link/credits.h"

namespace weir {

Nic::Nic(const Scenario& scenario, PortId id, NicContext& context, Backend& backend)
    : Port(scenario, id, backend),
      context_(context),
      path_(backend.host_path(id)),
      lossless_(scenario.policy.lossless_priorities()),
      scenario_(scenario),
      scheduler_(backend.scheduler()),
      pacer_(scenario, id, context.queue_pairs, context.gpu_links, path_) {}

void Nic::ring(Time now) { serve(*this, now); }

void Nic::arrive(Time now, const Packet& packet) {
  if (credits() != nullptr && packet.kind != PacketKind::flow_control &&
      !credits()->take_in(now, packet)) [[unlikely]] {
    drop(packet, DropReason::receiver_full);
    return;
  }
  if (receive_buffer_ && packet.kind == PacketKind::data && receive_buffer_->is_in_use()) {
    const bool lossless = (lossless_ & mask_of(packet.priority)) != 0;
    if (!receive_buffer_->take(now, packet, lossless)) drop(packet, DropReason::receiver_full);
  } else {
    deliver(now, packet);
  }
}

void Nic::deliver(Time now, const Packet& arrived) {
  Packet packet = arrived;
  if (Packet cnp; path_.ingress(now, packet, cnp)) {
    ++cnps_sent_;
    cnp.destination = context_.queue_pairs[cnp.qp].nic;  // which a failure may have changed
    queue_reply(cnp.priority, cnp);
  }
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
    return;
  }
  if (credits() != nullptr) [[unlikely]]
    credits()->give_back(now, arrived);
  if (packet.kind == PacketKind::data) {
    context_.latencies[packet.priority].add(arrived.age(now));
  } else {
    pacer_.follow_pace(now, packet.qp);
  }
  if (packet.kind != PacketKind::cnp && packet.qp != kNoQp) {
    receiving_ = true;
    context_.queue_pairs[packet.qp].transport->receive(now, packet);
    receiving_ = false;
  }
  ring(now);
}

void Nic::reply(Time now, const Packet& packet) {
  queue_reply(context_.ack_priority.value_or(context_.queue_pairs[far_qp(packet.qp)].priority),
              packet);
  if (!receiving_) ring_soon(now);
}

void Nic::queue_reply(Priority priority, const Packet& packet) {
  replies_[priority].push(packet);
  replying_ |= mask_of(priority);
}

void Nic::has_more_to_send(Time now, QpId qp) {
  pacer_.activate(now, qp);
  if (!receiving_) ring_soon(now);
}

void Nic::send_guest(Time now, const Packet& packet) {
  if (pacer_.add_guest(packet)) {
    ring_soon(now);
  } else {
    drop(packet, DropReason::queue_full);
  }
}

void Nic::follow_policy(Time now) {
  pacer_.follow_policy(scenario_.policy);
  ring_soon(now);
}

void Nic::order(Time now, QpId qp, const weir_pace_order& order) {
  path_.order(now, qp, order);
  pacer_.follow_pace(now, qp);
  ring_soon(now);
}

const Packet* Nic::take_next(Time now, PriorityMask blocked) {
  const PriorityMask replying = without(replying_, blocked);
  if (replying == 0) {
    outgoing_ = {};
    return pacer_.take_next(now, blocked, outgoing_) ? &outgoing_ : nullptr;
  }
  const Priority priority = highest_of(replying);
  Packet& packet = replies_[priority].front();
  replies_[priority].drop_front();  // which leaves it in place
  if (replies_[priority].empty()) replying_ = without(replying_, mask_of(priority));
  if (packet.kind == PacketKind::ack) path_.egress(now, packet);  // the host path made the CNPs
  if (context_.ack_priority) packet.priority = priority;
  return &packet;
}

void Nic::hold_peer(Time now, bool hold) {
  holds_ += hold ? 1 : -1;
  if (holds_ != (hold ? 1 : 0)) return;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((lossless_ & mask_of(priority)) != 0) flow_control().set_congested(now, priority, hold);
  }
}

void Nic::limit_drain(Time now, Rate rate, bool add) {
  if (add) {
    drain_limits_.insert(rate);
  } else {
    drain_limits_.erase(drain_limits_.find(rate));
  }
  if (!receive_buffer_) {
    // Credits that have been given cannot be taken back.
    const Bytes headroom = credits() != nullptr
                               ? lane_buffer(scenario_, id()) * lane_count(scenario_)
                               : required_headroom(link().rate, scenario_.topology.round_trip(id()),
                                                   scenario_.transport.largest_frame());
    receive_buffer_ = std::make_unique<ReceiveBuffer>(
        scheduler_, headroom,
        ReceiveBuffer::Hooks{[this](Time at, const Packet& packet) { deliver(at, packet); },
                             [this](Time at, bool full) { hold_peer(at, full); }});
  }
  receive_buffer_->set_drain_rate(now, drain_limits_.empty() ? Rate() : *drain_limits_.begin());
}

}  // namespace weir
