#include "weir/sim/simulated_hosts.h"

#include <utility>

namespace weir::sim {

SimulatedHosts::SimulatedHosts(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs)
    : queue_pairs_(queue_pairs), cnp_priority_(scenario.policy.cnp_priority) {
  states_.reserve(queue_pairs.size());
  for (const QueuePairSpec& spec : queue_pairs) {
    const TrafficClass& traffic_class = scenario.policy.classes[spec.traffic_class];
    const Rate line_rate = scenario.topology.port(spec.nic).link.rate;
    Profile& profile = profiles_[{spec.traffic_class, line_rate}];
    profile = {rate_control_params(traffic_class, line_rate), traffic_class.priority,
               traffic_class.marks ? Ecn::capable : Ecn::not_capable, traffic_class.feedback()};
    states_.push_back({&profile, false, {}, {}});
  }
}

void SimulatedHosts::egress(Time now, Packet& packet) {
  State& state = states_[far_qp(packet.qp)];
  packet.priority = state.profile->priority;
  if (packet.kind != PacketKind::data) {
    packet.echoes_mark = std::exchange(state.mark_to_echo, false);
    return;
  }
  packet.ecn = state.profile->data_ecn;
  state.usage.sent_bytes += packet.frame_bytes;
  weir_cc_on_send(&state.cc, &state.profile->cc, to_ns(now), packet.frame_bytes);
}

bool SimulatedHosts::ingress(Time now, Packet& packet, Packet& cnp) {
  if (packet.kind == PacketKind::flow_control) return false;
  State& state = states_[packet.qp];
  if (packet.kind == PacketKind::cnp) {
    ++state.usage.cnps;
    weir_cc_on_cnp(&state.cc, &state.profile->cc, to_ns(now));
  } else if (packet.kind == PacketKind::ack) {
    if (packet.echoes_mark) ++state.usage.cnps;
    weir_cc_on_ack(&state.cc, &state.profile->cc, to_ns(now), packet.echoes_mark ? 1 : 0);
  }
  if (packet.kind != PacketKind::data || packet.ecn != Ecn::congested) return false;
  state.mark_to_echo = state.profile->feedback == Feedback::ack;
  if (state.mark_to_echo || weir_cc_on_mark(&state.cc, &state.profile->cc, to_ns(now)) == 0)
    return false;
  cnp = addressed_from(packet.qp, queue_pairs_[packet.qp], PacketKind::cnp);
  cnp.priority = cnp_priority_;
  cnp.ecn = Ecn::capable;
  cnp.set_size(kCnpFrame);
  return true;
}

void SimulatedHosts::run_timer(Time now, QpId qp) {
  weir_cc_on_timer(&states_[qp].cc, &states_[qp].profile->cc, to_ns(now));
}

void SimulatedHosts::order(Time now, QpId qp, const weir_pace_order& order) {
  weir_cc_on_order(&states_[qp].cc, &states_[qp].profile->cc, to_ns(now), order);
}

weir_pace SimulatedHosts::pace(QpId qp) const {
  return weir_cc_pace(&states_[qp].cc, &states_[qp].profile->cc);
}

}  // namespace weir::sim
