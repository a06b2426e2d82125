#include "weir/core/nic/nic.h"

namespace weir {

Nic::Nic(const NicConfig& config, Host& host, HostPath& path)
    : Port(config.port, host.transport.scheduler),
      host_(host),
      path_(path),
      lossless_(config.lossless),
      ack_priority_(config.ack_priority),
      pacer_(config, host.queue_pairs, host.gpu_links, path),
      receive_headroom_(config.receive_headroom) {
  if (!config.cnps) return;
  cnp_limiter_ = std::make_unique<CnpLimiter>(config, host.queue_pairs, scheduler(),
                                              [this](Time at, QpId qp) { send_own_cnp(at, qp); });
}

void Nic::expect(const Packet& packet) const {
  if (packet.qp == kNoQp) return;
  const bool is_data = packet.kind == PacketKind::data;
  host_.queue_pairs.prefetch_state(packet.qp, !is_data);
  path_.prefetch_state(packet.qp);
  if (is_data) prefetch(&host_.latencies[packet.priority]);
}

void Nic::arrive(Time now, const Packet& packet) {
  if (receive_meter() != nullptr && packet.kind != PacketKind::flow_control &&
      !receive_meter()->take_in(now, packet)) [[unlikely]] {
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
  const bool withholds_cnp = packet.ecn == Ecn::congested && packet.kind == PacketKind::data &&
                             packet.qp != kNoQp && cnp_limiter_ &&
                             !cnp_limiter_->admit_mark(now, packet.qp);
  if (Packet cnp; path_.ingress(now, packet, withholds_cnp, cnp)) {
    ++cnps_sent_;
    cnp.destination = host_.queue_pairs[cnp.qp].nic;  // which a failure may have changed
    queue_reply(cnp.priority, cnp);
  }
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
    return;
  }
  if (receive_meter() != nullptr) [[unlikely]]
    receive_meter()->give_back(now, arrived);
  if (packet.kind == PacketKind::data) {
    host_.latencies[packet.priority].add(arrived.age(now));
  } else {
    pacer_.follow_pace(now, packet.qp);
    if (packet.kind == PacketKind::cnp && tell_of_pace_) tell_of_pace_(now, packet.qp);
  }
  if (packet.kind != PacketKind::cnp && packet.qp != kNoQp) {
    receiving_ = true;
    host_.queue_pairs[packet.qp].transport->receive(now, packet);
    receiving_ = false;
  }
  // Most data needs no answer.
  if (std::exchange(has_new_work_, false) || packet.kind != PacketKind::data) serve_now(now);
}

void Nic::reply(Time now, const Packet& packet) {
  queue_reply(ack_priority_.value_or(host_.queue_pairs[far_qp(packet.qp)].priority), packet);
  if (!receiving_) serve_soon(now);
}

void Nic::report_setback(Time now, QpId qp) {
  if (host_.transport.settings.nic.slow_restart && is_lossy(qp)) pacer_.restart_slowly(now, qp);
}

void Nic::report_loss(Time now, QpId qp) {
  if (cnp_limiter_) cnp_limiter_->on_loss(now, qp);
}

void Nic::send_own_cnp(Time now, QpId qp) {
  const Packet cnp = path_.make_cnp(qp, id(), host_.queue_pairs[far_qp(qp)].nic);
  ++cnps_sent_;
  queue_reply(cnp.priority, cnp);
  if (!receiving_) serve_soon(now);
}

void Nic::queue_reply(Priority priority, const Packet& packet) {
  replies_[priority].push(packet);
  replying_ |= mask_of(priority);
  has_new_work_ = true;
}

void Nic::has_more_to_send(Time now, QpId qp) {
  pacer_.activate(now, qp);
  has_new_work_ = true;
  if (!receiving_) serve_soon(now);
}

void Nic::send_guest(Time now, const Packet& packet) {
  if (pacer_.add_guest(packet)) {
    serve_soon(now);
  } else {
    drop(packet, DropReason::queue_full);
  }
}

void Nic::configure(Time now, const PacerConfig& pacer, const std::optional<CnpConfig>& cnps) {
  pacer_.configure(pacer);
  if (cnps) cnp_limiter_->configure(*cnps);
  serve_soon(now);
}

void Nic::order(Time now, QpId qp, const weir_pace_order& order) {
  path_.order(now, qp, order);
  pacer_.follow_pace(now, qp);
  if (tell_of_pace_) tell_of_pace_(now, qp);
  serve_soon(now);
}

bool Nic::answer_mark(Time at, QpId qp) {
  Packet marked{.qp = qp, .ecn = Ecn::congested};
  Packet cnp;
  if (!path_.ingress(at, marked, cnp_limiter_ && !cnp_limiter_->admit_mark(at, qp), cnp))
    return false;
  ++cnps_sent_;
  return true;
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
  if (ack_priority_) packet.priority = priority;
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
    receive_buffer_ = std::make_unique<ReceiveBuffer>(
        scheduler(), receive_headroom_,
        ReceiveBuffer::Hooks{[this](Time at, const Packet& packet) { deliver(at, packet); },
                             [this](Time at, bool full) { hold_peer(at, full); }});
  }
  receive_buffer_->set_drain_rate(now, drain_limits_.empty() ? Rate() : *drain_limits_.begin());
}

}  // namespace weir
