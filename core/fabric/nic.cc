#include "weir/core/fabric/nic.h"

namespace weir {

Nic::Nic(const Scenario& scenario, PortId id, std::vector<QueuePair>& queue_pairs, Backend& backend)
    : Port(id, scenario.topology.port(id).link, scenario.seed, backend),
      queue_pairs_(queue_pairs),
      path_(backend.host_path(id)),
      pacer_(scenario.policy, link().rate, queue_pairs, path_) {}

void Nic::receive(Time now, Packet packet) {
  if (const std::optional<Packet> cnp = path_.ingress(now, packet)) {
    ++cnps_sent_;
    queue_reply(cnp->priority, *cnp);
  }
  if (packet.kind == PacketKind::flow_control) {
    flow_control().receive(now, packet);
    return;
  }
  if (packet.kind != PacketKind::data) pacer_.follow_pace(now, packet.qp);
  if (packet.kind != PacketKind::cnp) {
    receiving_ = true;
    queue_pairs_[packet.qp].transport->receive(now, packet);
    receiving_ = false;
  }
  ring(now);
}

void Nic::reply(const Packet& packet) {
  queue_reply(queue_pairs_[far_qp(packet.qp)].priority, packet);
}

void Nic::queue_reply(Priority priority, const Packet& packet) {
  replies_[priority].push(packet);
  replying_ |= mask_of(priority);
}

void Nic::has_more_to_send(Time now, QpId qp) {
  pacer_.activate(now, qp);
  if (!receiving_) ring_soon(now);
}

bool Nic::take_next(Time now, PriorityMask blocked, Packet& packet) {
  const PriorityMask replying = without(replying_, blocked);
  if (replying == 0) return pacer_.take_next(now, blocked, packet);
  const Priority priority = highest_of(replying);
  packet = replies_[priority].pop();
  if (replies_[priority].empty()) replying_ = without(replying_, mask_of(priority));
  if (packet.kind == PacketKind::ack) path_.egress(now, packet);  // the host path made the CNPs
  return true;
}

Time Nic::next_work(PriorityMask blocked) const {
  return without(replying_, blocked) != 0 ? Time() : pacer_.next_work(blocked);
}

}  // namespace weir
