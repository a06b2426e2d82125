#include "weir/core/telemetry/counter_poller.h"

#include <cmath>
#include <utility>

#include "weir/core/topology/addresses.h"

namespace weir {
namespace {

// How far from their wrap a fault puts the counters.
constexpr uint64_t kShortOfWrap = 1000;

// The number of events in a Poisson process of this mean.
uint64_t count_events(RandomStream& draws, double mean) {
  uint64_t count = 0;
  while ((mean += std::log1p(-draws.uniform())) > 0) ++count;
  return count;
}

}  // namespace

CounterPoller::CounterPoller(const FabricConfig& config, Fabric& fabric, const Watchdog& watchdog,
                             uint64_t seed)
    : config_(config),
      topology_(config.topology),
      fabric_(fabric),
      watchdog_(watchdog),
      usage_(fabric.queue_pair_count()) {
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node) {
    switches_.push_back({RandomStream(seed, Draw::telemetry, node),
                         std::vector<PolledQueue>(topology_.node(node).ports.size() *
                                                  config.policy.class_count())});
  }
}

void CounterPoller::expect(const Fault& fault) {
  if (fault.kind != Fault::Kind::telemetry) return;
  for (const PortId port : fault.ports)
    switches_[topology_.port(port).node - topology_.host_count()].has_struck[&fault] = false;
}

void CounterPoller::forget(const Fault& fault) {
  for (PolledSwitch& polled : switches_) polled.has_struck.erase(&fault);
}

FabricReading CounterPoller::poll(Time now) {
  fabric_.catch_up(now);
  FabricReading reading{now};
  sample_flows(reading);
  const bool with_watermarks = now >= next_watermarks_;
  if (with_watermarks) next_watermarks_ = now + kQuickestWatermarkPoll;
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node) {
    PolledSwitch& polled = switches_[node - topology_.host_count()];
    SwitchReading own = read_switch(now, node, with_watermarks);
    spoil(now, polled, own);
    reading.switches.push_back(deliver(now, polled, std::move(own)));
  }
  return reading;
}

void CounterPoller::sample_flows(FabricReading& reading) {
  for (NodeId host = 0; host < topology_.host_count(); ++host)
    reading.nics.push_back({host, 0, fabric_.tuning_of(host)});
  for (QpId qp = 0; qp < usage_.size(); ++qp) {
    if (!fabric_.is_active(qp)) continue;
    const weir_usage usage = fabric_.nic_of(qp).host_path().usage(qp);
    const weir_usage before = std::exchange(usage_[qp], usage);
    *reading.nics[topology_.port(fabric_.spec_of(qp).nic).node].cnps += usage.cnps - before.cnps;
    if (usage.sent_bytes > before.sent_bytes) sample_flow(qp, usage.sent_bytes - before.sent_bytes);
  }
}

void CounterPoller::sample_flow(QpId qp, uint64_t bytes) {
  const QueuePairSpec spec = fabric_.spec_of(qp);
  const FlowKey key{ip_address(topology_, spec.nic), ip_address(topology_, spec.peer_nic),
                    spec.udp_source_port};
  for (const PortId link : fabric_.path_of(qp)) {
    const PortInfo& ingress = topology_.port(far_port(link));
    if (topology_.is_host(ingress.node)) continue;
    PolledSwitch& polled = switches_[ingress.node - topology_.host_count()];
    const auto bytes_in_sample = static_cast<uint64_t>(
        (config_.transport.largest_frame() * sflow_sampling_rate(ingress.link.rate)).count());
    const uint64_t samples = count_events(
        polled.draws, static_cast<double>(bytes) / static_cast<double>(bytes_in_sample));
    if (samples == 0) continue;
    const FlowReading fresh{key, ingress.index, config_.policy.classes[spec.traffic_class].dscp};
    polled.flows.try_emplace({key, ingress.index}, fresh).first->second.bytes +=
        samples * bytes_in_sample;
  }
}

SwitchReading CounterPoller::read_switch(Time now, NodeId node, bool with_watermarks) {
  PolledSwitch& polled = switches_[node - topology_.host_count()];
  SwitchReading reading{now, to_ns(now),
                        std::max(kQuickestWatermarkPoll, config_.policy.controller.interval)};
  for (const PortId port : topology_.node(node).ports) {
    if (fabric_.port(port).is_down()) reading.down.push_back(topology_.port(port).index);
    for (const TrafficClass& traffic_class : config_.policy.classes) {
      Bytes& watermark = polled.queues[reading.queues.size()].watermark;
      if (with_watermarks) {
        watermark = fabric_.switch_port(port)
                        .queue(traffic_class.priority)
                        .take_watermark(WatermarkReader::telemetry);
      }
      reading.queues.emplace_back(read_queue(now, port, traffic_class.priority))
          .counters.set(SwitchCounter::watermark, watermark.count());
    }
  }
  for (const auto& [key, flow] : polled.flows) reading.flows.push_back(flow);
  return reading;
}

QueueReading CounterPoller::read_queue(Time now, PortId id, Priority priority) const {
  SwitchPort& port = fabric_.switch_port(id);
  const EgressQueue& queue = port.queue(priority);
  const FlowControlCounters own = port.flow_control().counters(now, priority);
  QueueReading reading{topology_.port(id).index, priority, {}, port.thresholds(priority)};
  CounterValues& counters = reading.counters;
  counters.set(SwitchCounter::sent_bytes, queue.sent().count());
  counters.set(SwitchCounter::sent_packets, queue.data_delays().count());
  counters.set(SwitchCounter::drops, port.counters().drops_by_priority[priority]);
  counters.set(SwitchCounter::marks, queue.marks() + queue.repeated_marks());
  counters.set(SwitchCounter::pauses_received,
               fabric_.port(far_port(id)).flow_control().counters(now, priority).pause_frames);
  counters.set(SwitchCounter::pauses_sent, own.pause_frames);
  counters.set(SwitchCounter::paused_us, to_ns(own.paused) / 1000);
  counters.set(SwitchCounter::occupancy, queue.depth().count());
  counters.set(SwitchCounter::watchdog, (watchdog_.storming(id) & mask_of(priority)) != 0 ? 1 : 0);
  return reading;
}

void CounterPoller::spoil(Time now, PolledSwitch& polled, SwitchReading& reading) {
  std::optional<uint64_t> restart_from;
  for (auto& [fault, has_struck] : polled.has_struck) {
    if (now < fault->at || fault->counter_jump == Fault::CounterJump::none ||
        std::exchange(has_struck, true))
      continue;
    restart_from =
        std::min(restart_from.value_or(UINT64_MAX),
                 fault->counter_jump == Fault::CounterJump::reset ? 0 : UINT64_MAX - kShortOfWrap);
  }
  for (size_t queue = 0; queue < reading.queues.size(); ++queue) {
    CounterValues& counters = reading.queues[queue].counters;
    for (size_t i = 0; i < kGrowingCounters; ++i) {
      const auto counter = static_cast<SwitchCounter>(i);
      uint64_t& offset = polled.queues[queue].offsets[i];
      if (restart_from) offset = *restart_from - *counters[counter];
      counters.set(counter, *counters[counter] + offset);
    }
    for (const auto& [fault, has_struck] : polled.has_struck) {
      if (!fault->is_in_force(now)) continue;
      for (const SwitchCounter counter : fault->absent) counters.set(counter, std::nullopt);
    }
  }
}

std::optional<SwitchReading> CounterPoller::deliver(Time now, PolledSwitch& polled,
                                                    SwitchReading reading) {
  Time lag;
  double arrives = 1;
  for (const auto& [fault, has_struck] : polled.has_struck) {
    if (!fault->is_in_force(now)) continue;
    arrives *= 1 - fault->probability;
    lag = std::max(lag, fault->lag);
  }
  if (arrives == 1 || polled.draws.chance(arrives))
    polled.under_way.emplace_back(now + lag, std::move(reading));
  // Totals lose nothing when a newer reading overtakes an older.
  std::optional<SwitchReading> newest;
  for (; !polled.under_way.empty() && polled.under_way.front().first <= now;
       polled.under_way.pop_front())
    newest = std::move(polled.under_way.front().second);
  return newest;
}

}  // namespace weir
