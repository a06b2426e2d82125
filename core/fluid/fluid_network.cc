#include "weir/core/fluid/fluid_network.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr Time kHoldPeriod = 2_us;
constexpr Time kLongestHold = 20_ms;

}  // namespace

FluidNetwork::FluidNetwork(const FabricParts& parts, MessageListener& listener,
                           PostPackets post_packets)
    : parts_(parts),
      listener_(listener),
      post_packets_(std::move(post_packets)),
      sizes_(parts.config.transport),
      ends_(parts.specs.size()),
      tallies_(parts.config.topology.host_count()) {}

void FluidNetwork::attach(std::span<const std::unique_ptr<Host>> hosts,
                          std::span<const PacerConfig> pacers, BulkPath& path, uint64_t seed,
                          Scheduler& coordinator) {
  const Topology& topology = parts_.config.topology;
  std::vector<FluidNics> nics(hosts.size());
  for (RankId rank = 0; rank < topology.rank_count(); ++rank) {
    Rate own;
    for (const PortId nic : topology.nics_of(rank)) own += topology.port(nic).link.rate;
    nics[topology.host_of(rank)].add_gpu(own);
  }
  for (NodeId host = 0; host < hosts.size(); ++host) {
    for (const PortId nic : topology.node(host).ports) {
      nics[host].add_nic(topology.port(nic).link.rate, pacers[nic], sizes_.frame());
    }
    hosts_.emplace_back(hosts[host]->transport.scheduler, std::move(nics[host]), sizes_, path,
                        static_cast<FluidListener&>(*this));
  }
  packet_hosts_ = hosts;
  timer_.emplace(coordinator, *this);
  traffic_.emplace(parts_, seed, sizes_, hosts_, coordinator);
}

FluidFlow& FluidNetwork::flow_of(QpId qp) {
  std::unique_ptr<FluidFlow>& flow = ends_[qp].flow;
  if (flow) return *flow;
  const Topology& topology = parts_.config.topology;
  const QueuePairSpec& spec = parts_.specs[qp];
  flow = std::make_unique<FluidFlow>();
  flow->qp = qp;
  flow->priority = parts_.queue_pairs[qp].priority;
  flow->sender = topology.host_of(spec.rank);
  flow->receiver = topology.host_of(spec.peer_rank);
  flow->gpu = static_cast<uint16_t>(topology.ranks().place_in_host(spec.rank));
  return *flow;
}

void FluidNetwork::post(Time now, QpId qp, Bytes message, const TrainLimits& limits) {
  if (!is_fluid_ && is_idle(qp)) {
    ++ends_[qp].posted;
    return post_packets_(now, qp, message);
  }
  FluidFlow& flow = flow_of(qp);
  flow.messages.push({message, limits});
  send_waiting(now, flow);
}

void FluidNetwork::send_waiting(Time now, FluidFlow& flow) {
  if (flow.is_sending || flow.messages.empty()) return;
  End& end = ends_[flow.qp];
  if (is_fluid_) {
    if (end.acknowledged != end.posted || end.is_held) return;
    flow.nic =
        static_cast<uint16_t>(parts_.config.topology.port(parts_.queue_pairs[flow.qp].nic).index);
    hosts_[flow.sender].send(now, flow);
  } else if (flow.unacknowledged == 0) {
    for (; !flow.messages.empty(); ++end.posted)
      post_packets_(now, flow.qp, flow.messages.pop().size);
  }
}

void FluidNetwork::follow_pace(Time now, QpId qp) {
  if (const std::unique_ptr<FluidFlow>& flow = ends_[qp].flow)
    hosts_[flow->sender].follow_pace(now, *flow);
}

bool FluidNetwork::use_fluid(Time now) {
  for (QpId qp = 0; qp < ends_.size(); qp += 2) {
    if (!parts_.specs[qp].within_host && !traffic_->has_route(qp)) return false;
  }
  is_fluid_ = true;
  for (QpId qp = 0; qp < ends_.size(); ++qp) {
    End& end = ends_[qp];
    if (end.acknowledged != end.posted && !std::exchange(end.is_held, true))
      held_.push_back(&flow_of(qp));
    // It can keep track of only one message that is cut short.
    if (end.sent != end.posted && end.cut_short <= end.acknowledged) take_back(qp);
    if (end.flow) send_waiting(now, *end.flow);
  }
  holds_until_ = now + kLongestHold;
  on_timer(now);
  return true;
}

// Fluid does not see packets, so it would use a link that they are still queued for a second time.
void FluidNetwork::on_timer(Time now) {
  std::erase_if(held_, [&](FluidFlow* flow) {
    if (now < holds_until_ && traffic_->meets_packets(flow->qp)) return false;
    ends_[flow->qp].is_held = false;
    send_waiting(now, *flow);
    return true;
  });
  if (!held_.empty()) timer_->expire_by(now + kHoldPeriod);
}

void FluidNetwork::take_back(QpId qp) {
  End& end = ends_[qp];
  const Transport::Withdrawn withdrawn = parts_.queue_pairs[qp].transport->withdraw();
  Fifo<WaitingMessage>& messages = flow_of(qp).messages;
  WEIR_ASSERT(messages.empty());
  end.posted -= static_cast<uint32_t>(withdrawn.messages.size());
  if (withdrawn.rest_of_message > 0_B) {
    end.cut_short = end.posted;
    messages.push({withdrawn.rest_of_message});
  }
  for (const Bytes message : withdrawn.messages) messages.push({message});
}

void FluidNetwork::use_packets(Time now) {
  is_fluid_ = false;
  for (const End& end : ends_) {
    if (end.flow) send_waiting(now, *end.flow);
  }
}

void FluidNetwork::sent(Time now, QpId sender) {
  if (End& end = ends_[sender]; ++end.sent != end.cut_short) listener_.sent(now, sender);
}

void FluidNetwork::delivered(Time now, QpId sender, Bytes size) {
  End& receiver = ends_[far_qp(sender)];
  receiver.received += size;
  if (++receiver.delivered != ends_[sender].cut_short)
    listener_.delivered(now, sender, std::exchange(receiver.received, 0_B));
}

void FluidNetwork::acknowledged(Time now, QpId sender) {
  End& end = ends_[sender];
  if (++end.acknowledged != end.cut_short) listener_.acknowledged(now, sender);
  if (end.flow) send_waiting(now, *end.flow);
}

void FluidNetwork::segment_sent(Time now, FluidFlow& flow, const Segment& segment) {
  if (segment.ends_message) listener_.sent(now, flow.qp);
}

void FluidNetwork::segment_arrived(Time now, const FluidFlow& flow, const Segment& segment) {
  const Bytes payload(segment.payload);
  const QpId own = far_qp(flow.qp);
  Host& host = *packet_hosts_[flow.receiver];
  host.transport.counters.received += payload;
  host.latencies[flow.priority].add(now - segment.left_at, sizes_.packets_in(segment.payload));
  tallies_[flow.receiver].carried += payload;
  hosts_[flow.receiver].owe(segment.left_at - (now - segment.left_at),
                            parts_.config.topology.port(parts_.queue_pairs[own].nic).index,
                            sizes_.acks(segment.payload));
  Bytes& received = ends_[own].received;
  received += payload;
  if (segment.ends_message) listener_.delivered(now, flow.qp, std::exchange(received, 0_B));
}

void FluidNetwork::segment_acknowledged(Time now, FluidFlow& flow, const Segment& segment) {
  if (segment.ends_message) listener_.acknowledged(now, flow.qp);
  send_waiting(now, flow);
}

Bytes FluidNetwork::partly_delivered(Time now, QpId sender) const {
  const std::unique_ptr<FluidFlow>& flow = ends_[sender].flow;
  return ends_[far_qp(sender)].received + (flow ? traffic_->partly_carried(now, *flow) : 0_B);
}

Bytes FluidNetwork::carried_as_fluid() const {
  Bytes carried;
  for (const Tally& tally : tallies_) carried += tally.carried;
  return carried;
}

}  // namespace weir
