#include "weir/sim/simulated_hosts.h"

#include "weir/core/scenario/sender_setup.h"
#include "weir/core/transport/rc/header.h"
#include "weir/core/transport/transport.h"

namespace weir::sim {
namespace {

// As much of it as every transport has.
weir_frame frame_of(const Packet& packet) {
  weir_frame frame{};
  if (packet.kind == PacketKind::data) {
    frame.kind = WEIR_DATA;
    frame.is_marked = packet.ecn == Ecn::congested;
  } else {
    frame.kind = packet.kind == PacketKind::ack ? WEIR_ACK : WEIR_CNP;
    frame.is_marked = packet.echoes_mark;
  }
  return frame;
}

weir_frame rc_frame_of(const Packet& packet) {
  const auto header = packet.header<RcHeader>();
  weir_frame frame = frame_of(packet);
  frame.asks_for_ack = header.ack_requested;
  frame.is_nak = header.nak;
  frame.psn = header.psn;
  return frame;
}

// It has no ACK, so a rate control that acts on those learns nothing from it.
bool is_of_read(const Packet& packet) {
  return packet.header<RcHeader>().operation == RdmaOperation::read;
}

}  // namespace

SimulatedHosts::SimulatedHosts(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs)
    : scenario_(scenario),
      queue_pairs_(queue_pairs),
      trailers_(scenario.policy.uses_telemetry() ? scenario.topology.node_count() : 0) {
  states_.reserve(queue_pairs.size());
  for (const QueuePairSpec& spec : queue_pairs)
    states_.push_back({&profile_of(spec, std::nullopt), 0, {}, {}});
  if (!scenario.policy.acts_on_acks()) return;
  if (const OwnAlgorithm* own = scenario.policy.own_algorithm()) own_algorithm_.emplace(*own);
  SenderSetups setups(scenario);
  senders_.resize(queue_pairs.size());
  for (QpId qp = 0; qp < queue_pairs.size(); ++qp) {
    senders_[qp].setup = setups.of(queue_pairs[qp]);
    senders_[qp].host = scenario.topology.port(queue_pairs[qp].nic).node;
  }
}

const SimulatedHosts::Profile& SimulatedHosts::profile_of(
    const QueuePairSpec& spec, const std::optional<DcqcnTuning>& tuning) {
  const Rate line_rate = scenario_.topology.port(spec.nic).link.rate;
  for (const NicKind& kind : nic_kinds_) {
    if (kind.line_rate == line_rate && kind.tuning == tuning)
      return kind.profiles[spec.traffic_class];
  }
  NicKind& kind = nic_kinds_.emplace_back(NicKind{line_rate, tuning, {}});
  const Policy policy = as_run_by(scenario_.transport.nic, with_tuning(scenario_.policy, tuning));
  for (const TrafficClass& each : policy.classes) {
    kind.profiles.push_back({rate_control_params(each, line_rate), each.priority, each.marks,
                             each.feedback() == Feedback::ack});
  }
  return kind.profiles[spec.traffic_class];
}

void SimulatedHosts::tune(PortId nic, const std::optional<DcqcnTuning>& tuning) {
  for (auto qp = static_cast<QpId>(by_nic_.size()); qp < queue_pairs_.size(); ++qp)
    by_nic_.emplace(queue_pairs_[qp].nic, qp);
  for (auto [own, end] = by_nic_.equal_range(nic); own != end; ++own)
    states_[own->second].profile = &profile_of(queue_pairs_[own->second], tuning);
}

void SimulatedHosts::egress(Time now, Packet& packet) {
  const QpId qp = far_qp(packet.qp);
  State& state = states_[qp];
  packet.priority = state.profile->priority;
  if (packet.kind == PacketKind::data) {
    packet.ecn =
        Ecn{weir_path_data_ecn(state.profile->ecn_capable, static_cast<uint8_t>(packet.ecn))};
    weir_path_send_data(state.path(), to_ns(now), packet.frame_bytes);
  } else {
    packet.echoes_mark = weir_path_send_ack(state.path()) != 0;
  }
  if (has_algorithm(qp)) algorithm_egress(now, packet);
}

bool SimulatedHosts::ingress(Time now, Packet& packet, bool withholds_cnp, Packet& cnp) {
  if (packet.kind == PacketKind::flow_control || packet.kind == PacketKind::trimmed) return false;
  if (packet.qp == kNoQp) [[unlikely]] {
    if (packet.handle != 0) guest_sink_->arrive(now, packet);  // a recorded one holds nothing
    return false;
  }
  weir_frame frame = frame_of(packet);
  frame.withholds_cnp = withholds_cnp;
  const bool is_cnp_due = weir_path_ignores(frame.kind, frame.is_marked) == 0 &&
                          weir_path_receive(states_[packet.qp].path(), to_ns(now), &frame) != 0;
  if (frame.kind != WEIR_CNP && has_algorithm(packet.qp)) algorithm_ingress(now, packet);
  if (!is_cnp_due) return false;
  cnp = cnp_from(packet.qp, queue_pairs_[packet.qp], scenario_.policy.cnp_priority);
  return true;
}

Packet SimulatedHosts::make_cnp(QpId qp, PortId from, PortId to) {
  QueuePairSpec spec = queue_pairs_[qp];
  spec.nic = from;
  spec.peer_nic = to;
  return cnp_from(qp, spec, scenario_.policy.cnp_priority);
}

void SimulatedHosts::run_timer(Time now, QpId qp) {
  weir_cc_on_timer(&states_[qp].cc, &states_[qp].profile->cc, to_ns(now));
  if (has_algorithm(qp)) weir_sender_on_timer(&senders_[qp], to_ns(now), run_algorithm, this);
}

void SimulatedHosts::order(Time now, QpId qp, const weir_pace_order& order) {
  weir_cc_on_order(&states_[qp].cc, &states_[qp].profile->cc, to_ns(now), order);
}

weir_pace SimulatedHosts::pace(QpId qp) const {
  const weir_pace most = weir_cc_pace(&states_[qp].cc, &states_[qp].profile->cc);
  return has_algorithm(qp) ? weir_sender_pace(&senders_[qp], most) : most;
}

BulkPath::Pace SimulatedHosts::count_sent(Time now, QpId qp, Bytes frames) {
  State& state = states_[qp];
  weir_path_send_data(state.path(), to_ns(now), static_cast<uint32_t>(frames.count()));
  const weir_pace held = weir_cc_pace(&state.cc, &state.profile->cc);
  const weir_dcqcn_state& dcqcn = state.cc.dcqcn;
  // A packet would find that a cut has come due, but fluid has to be woken for it.
  const uint64_t review_ns =
      dcqcn.cut_pending != 0 ? std::min(held.review_ns, dcqcn.cut_due_ns) : held.review_ns;
  Pace pace{Rate(static_cast<int64_t>(held.rate_bps))};
  if (review_ns != WEIR_NEVER_NS) pace.review_at = 1_ns * static_cast<int64_t>(review_ns);
  const uint64_t byte_counter = state.profile->cc.dcqcn.byte_counter_bytes;
  if (held.review_ns != WEIR_NEVER_NS && byte_counter != 0)
    pace.review_after = Bytes(static_cast<int64_t>(byte_counter - dcqcn.counted_bytes));
  return pace;
}

void SimulatedHosts::receive_cnp(Time now, QpId qp) {
  weir_frame cnp{};
  cnp.kind = WEIR_CNP;
  weir_path_receive(states_[qp].path(), to_ns(now), &cnp);
}

void SimulatedHosts::algorithm_egress(Time now, Packet& packet) {
  if (is_of_read(packet)) return;
  Sender& sender = senders_[far_qp(packet.qp)];
  weir_frame frame = rc_frame_of(packet);
  if (weir_sender_egress(&sender, to_ns(now), &frame, run_algorithm, this) != 0)
    trailers_.append(sender.host, packet, frame.trailer);
}

void SimulatedHosts::algorithm_ingress(Time now, Packet& packet) {
  if (is_of_read(packet)) return;
  weir_frame frame = rc_frame_of(packet);
  frame.trailer = trailers_.strip(packet);
  weir_sender_ingress(&senders_[packet.qp], to_ns(now), &frame, run_algorithm, this);
}

void SimulatedHosts::run_algorithm(weir_sender* sender, void* self) {
  if (sender->setup.algorithm == WEIR_OWN_ALGORITHM) {
    static_cast<SimulatedHosts*>(self)->own_algorithm_->control(sender->call);
  } else {
    weir_run_built_in(sender);
  }
}

}  // namespace weir::sim
