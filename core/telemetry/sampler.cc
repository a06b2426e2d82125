#include "weir/core/telemetry/sampler.h"

namespace weir {
namespace {

template <class Count>
Count growth(Count& last, Count total) {
  return total - std::exchange(last, total);
}

}  // namespace

Sampler::Sampler(const FabricConfig& config, Fabric& fabric, const Watchdog& watchdog)
    : policy_(config.policy),
      fabric_(fabric),
      watchdog_(watchdog),
      topology_(config.topology),
      flow_totals_(fabric.queue_pair_count()) {
  const std::vector<PortId> ports = config.topology.switch_ports();
  queue_totals_.reserve(ports.size() * policy_.class_count());
  for (const PortId port : ports) {
    for (ClassId id = 0; id < policy_.class_count(); ++id) {
      queue_totals_.push_back({port, id});
      switch_of_queue_.push_back(topology_.port(port).node - topology_.host_count());
    }
  }
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node)
    switches_.push_back({&fabric.scheduler_of(node)});
}

void Sampler::expect(const Fault& fault) {
  if (fault.kind != Fault::Kind::down) return;
  for (const PortId port : fault.ports) may_fail_.insert({port, far_port(port)});
}

const Telemetry& Sampler::sample(Time now, const FlowLimits& limits) {
  fabric_.catch_up(now);
  telemetry_.down.clear();
  for (const PortId port : may_fail_) {
    if (fabric_.port(port).is_down() || !fabric_.is_routed(port)) telemetry_.down.push_back(port);
  }
  read_queues(now);
  read_flows(limits);
  telemetry_.nics.clear();
  for (NodeId host = 0; policy_.controller.nic_tuning && host < topology_.host_count(); ++host)
    telemetry_.nics.push_back({.host = host, .tuning = fabric_.tuning_of(host)});
  telemetry_.at = now;
  return telemetry_;
}

void Sampler::read_queues(Time now) {
  // Most of a large fabric is idle at any time, and reading every port would cost more than the
  // traffic does.
  bool is_any_stirring = !telemetry_.queues.empty();
  for (WatchedSwitch& each : switches_)
    is_any_stirring |= each.is_stirring = growth(each.arrivals, each.scheduler->arrivals()) != 0;
  if (!is_any_stirring) return;
  for (const QueueSample& last : telemetry_.queues)
    switches_[topology_.port(last.port).node - topology_.host_count()].is_stirring = true;
  telemetry_.queues.clear();
  for (size_t i = 0; i < queue_totals_.size(); ++i) {
    if (switches_[switch_of_queue_[i]].is_stirring) read_queue(now, queue_totals_[i]);
  }
}

void Sampler::read_queue(Time now, QueueSample& totals) {
  const Priority priority = policy_.classes[totals.traffic_class].priority;
  SwitchPort& port = fabric_.switch_port(totals.port);
  EgressQueue& queue = port.queue(priority);
  const FlowControlCounters pauses = port.flow_control().counters(now, priority);
  QueueSample sample{.port = totals.port,
                     .traffic_class = totals.traffic_class,
                     .at = now,
                     .span = now - telemetry_.at,
                     .depth = queue.marking_depth(),
                     .watermark = queue.take_watermark(WatermarkReader::telemetry),
                     .sent = growth(totals.sent, queue.sent()),
                     .packets = growth(totals.packets, queue.data_delays().count()),
                     .marks = growth(totals.marks, queue.marks() + queue.repeated_marks()),
                     .drops = growth(totals.drops, port.counters().drops_by_priority[priority]),
                     .pause_frames = growth(totals.pause_frames, pauses.pause_frames),
                     .paused = growth(totals.paused, pauses.paused),
                     .pausing = growth(totals.pausing, pauses.pausing),
                     .watchdog = (watchdog_.storming(totals.port) & mask_of(priority)) != 0,
                     .pool_used = port.owner().buffer().used_share(),
                     .thresholds = port.thresholds(priority)};
  if (sample.watermark == 0_B && sample.paused + sample.pausing == Time() && sample.drops == 0 &&
      !sample.watchdog)
    return;
  if (policy_.controller.acts()) {
    read_waits(queue, totals, sample);
  } else {
    sample.unknown.add({Figure::waited_over});
  }
  telemetry_.queues.push_back(sample);
}

void Sampler::read_waits(const EgressQueue& queue, QueueSample& totals, QueueSample& sample) const {
  const Time bound = policy_.classes[sample.traffic_class].bounds().queue_delay_p99;
  std::array<Time, kWaitEdges.size()> edges;
  std::ranges::transform(kWaitEdges, edges.begin(),
                         [&](double edge) { return bound.scaled(edge); });
  queue.data_delays().count_beyond(edges, sample.waited_over);
  for (size_t i = 0; i < edges.size(); ++i) {
    sample.waited_over[i] = growth(totals.waited_over[i], sample.waited_over[i]);
  }
  // A new policy has moved the edges, so the last totals do not compare, and may be the larger.
  if (std::ranges::max(sample.waited_over) <= sample.packets) return;
  sample.waited_over = {};
  sample.unknown.add({Figure::waited_over});
}

void Sampler::read_flows(const FlowLimits& limits) {
  std::vector<FlowSample>& flows = telemetry_.flows;
  const auto add_new = [&] {
    for (const QpId qp : newly_active_) flows.push_back({qp});
    newly_active_.clear();
  };
  add_new();
  if (!telemetry_.down.empty()) {
    // A flow also stalls when the way of its ACKs has failed.
    for (const FlowSample& flow : flows) {
      if (!fabric_.is_idle(flow.id) && fabric_.activate(far_qp(flow.id))) watch(far_qp(flow.id));
    }
    add_new();
  }
  const bool rerouted = growth(routes_version_, fabric_.routes_version()) != 0;
  size_t kept = 0;
  for (FlowSample& flow : flows) {
    if (!read_flow(flow, rerouted || flow.path.empty())) {
      fabric_.retire(flow.id);
      continue;
    }
    const auto limit = limits.find(flow.id);
    flow.limit = limit == limits.end() ? Rate() : limit->second;
    std::swap(flows[kept++], flow);
  }
  flows.resize(kept);
}

bool Sampler::read_flow(FlowSample& flow, bool with_path) {
  const HostPath& host = fabric_.nic_of(flow.id).host_path();
  const weir_usage usage = host.usage(flow.id);
  weir_usage& totals = flow_totals_[flow.id];
  flow.sent = Bytes(static_cast<int64_t>(growth(totals.sent_bytes, usage.sent_bytes)));
  flow.cnps = growth(totals.cnps, usage.cnps);
  flow.backlogged = !fabric_.is_idle(flow.id);
  const bool carries_acks = !telemetry_.down.empty() && !fabric_.is_idle(far_qp(flow.id));
  if (flow.sent == 0_B && !flow.backlogged && !carries_acks) return false;
  flow.rate = Rate(static_cast<int64_t>(host.pace(flow.id).rate_bps));
  if (with_path) {
    const QueuePairSpec spec = fabric_.spec_of(flow.id);
    flow.destination = spec.peer_nic;
    flow.udp_source_port = spec.udp_source_port;
    flow.traffic_class = spec.traffic_class;
    flow.path = fabric_.path_of(flow.id);
  }
  return true;
}

}  // namespace weir
