#include "weir/sim/algorithm_hosts.h"

#include "weir/core/scenario/sender_setup.h"
#include "weir/core/transport/rc/header.h"

namespace weir::sim {

AlgorithmHosts::AlgorithmHosts(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs,
                               HostPath& usual)
    : scenario_(scenario), usual_(usual), senders_(queue_pairs.size()) {
  if (const OwnAlgorithm* own = scenario.policy.own_algorithm()) own_.emplace(*own);
  SenderSetups setups(scenario);
  for (QpId qp = 0; qp < queue_pairs.size(); ++qp) senders_[qp].setup = setups.of(queue_pairs[qp]);
}

void AlgorithmHosts::watch(Fabric& fabric) {
  telemetry_.emplace(scenario_, fabric, static_cast<TrailerStore&>(*this));
}

void AlgorithmHosts::run(weir_sender* sender, void* self) {
  if (sender->setup.algorithm == WEIR_OWN_ALGORITHM) {
    static_cast<AlgorithmHosts*>(self)->own_->control(sender->call);
  } else {
    weir_run_built_in(sender);
  }
}

void AlgorithmHosts::egress(Time now, Packet& packet) {
  usual_.egress(now, packet);
  weir_sender& sender = senders_[far_qp(packet.qp)];
  if (sender.setup.algorithm == WEIR_NO_ALGORITHM) return;
  const bool is_data = packet.kind == PacketKind::data;
  if (is_data) {
    const auto header = packet.header<RcHeader>();
    weir_sender_on_send(&sender, to_ns(now), header.psn, header.ack_requested ? 1 : 0, run, this);
  }
  if (sender.setup.has_telemetry != 0)
    add_trailer(packet, is_data ? weir_trailer{} : sender.to_echo);
}

bool AlgorithmHosts::ingress(Time now, Packet& packet, Packet& cnp) {
  const bool has_cnp = usual_.ingress(now, packet, cnp);
  if (packet.kind != PacketKind::data && packet.kind != PacketKind::ack) return has_cnp;
  weir_sender& sender = senders_[packet.qp];
  if (sender.setup.algorithm == WEIR_NO_ALGORITHM) return has_cnp;
  if (packet.kind == PacketKind::data) {
    sender.to_echo = take_trailer(packet);
  } else {
    const auto header = packet.header<RcHeader>();
    const weir_ack ack{header.psn, header.nak, packet.echoes_mark, take_trailer(packet)};
    weir_sender_on_ack(&sender, to_ns(now), &ack, run, this);
  }
  return has_cnp;
}

void AlgorithmHosts::run_timer(Time now, QpId qp) {
  usual_.run_timer(now, qp);
  weir_sender_on_timer(&senders_[qp], to_ns(now), run, this);
}

weir_trailer* AlgorithmHosts::trailer_of(const Packet& packet) {
  return packet.handle == 0 ? nullptr : &trailers_[packet.handle];
}

void AlgorithmHosts::dropped(const Packet& packet) {
  if (packet.handle != 0) free_handles_.push_back(packet.handle);
}

void AlgorithmHosts::add_trailer(Packet& packet, const weir_trailer& trailer) {
  if (free_handles_.empty()) {
    free_handles_.push_back(static_cast<uint32_t>(trailers_.size()));
    trailers_.emplace_back();
  }
  packet.handle = free_handles_.back();
  free_handles_.pop_back();
  trailers_[packet.handle] = trailer;
  packet.set_size(packet.size() + kTelemetryTrailer);
}

weir_trailer AlgorithmHosts::take_trailer(Packet& packet) {
  if (packet.handle == 0) return {};
  packet.set_size(packet.size() - kTelemetryTrailer);
  free_handles_.push_back(packet.handle);
  return trailers_[std::exchange(packet.handle, 0)];
}

}  // namespace weir::sim
