#include "weir/core/telemetry/telemetry_channel.h"

#include <algorithm>

#include <utility>

namespace weir {
namespace {

void accumulate(std::vector<QueueSample>& unread, QueueSample later) {
  const auto earlier = std::ranges::find_if(unread, [&](const QueueSample& sample) {
    return sample.port == later.port && sample.traffic_class == later.traffic_class;
  });
  if (earlier == unread.end()) {
    unread.push_back(later);
    return;
  }
  later.watermark = std::max(later.watermark, earlier->watermark);
  later.sent += earlier->sent;
  later.packets += earlier->packets;
  for (size_t i = 0; i < kWaitEdges.size(); ++i) later.waited_over[i] += earlier->waited_over[i];
  later.marks += earlier->marks;
  later.drops += earlier->drops;
  later.pause_frames += earlier->pause_frames;
  later.paused += earlier->paused;
  later.pausing += earlier->pausing;
  later.unknown.add(earlier->unknown);
  if (!later.knows({Figure::waited_over})) later.waited_over = {};
  *earlier = later;
}

}  // namespace

void TelemetryChannel::expect(Time last_read, const Fault& fault) {
  if (fault.kind != Fault::Kind::telemetry) return;
  for (const PortId port : fault.ports) {
    const NodeId node = config_.topology.port(port).node;
    const Source fresh{{}, RandomStream(seed_, Draw::telemetry, node), {}, last_read};
    sources_.try_emplace(node, fresh).first->second.faults.push_back(&fault);
  }
}

void TelemetryChannel::forget(const Fault& fault) {
  for (auto& [node, source] : sources_) std::erase(source.faults, &fault);
}

void TelemetryChannel::report(Time now, Source& source) {
  Time lag;
  for (const Fault* fault : source.faults) {
    if (!fault->is_in_force(now)) continue;
    if (source.draws.chance(fault->probability)) return;
    lag = std::max(lag, fault->lag);
  }
  for (QueueSample& sample : source.unread) {
    sample.at = now;
    sample.span = now - source.last_read;
  }
  source.under_way.push_back(
      {now + lag, std::exchange(source.last_read, now), std::exchange(source.unread, {})});
}

const Telemetry& TelemetryChannel::pass(const Telemetry& sampled) {
  if (sources_.empty()) return sampled;
  delivered_ = {
      .at = sampled.at, .flows = sampled.flows, .down = sampled.down, .nics = sampled.nics};
  for (const QueueSample& sample : sampled.queues) {
    const auto source = sources_.find(config_.topology.port(sample.port).node);
    if (source == sources_.end()) {
      delivered_.queues.push_back(sample);
    } else {
      accumulate(source->second.unread, sample);
    }
  }
  for (auto& [node, source] : sources_) {
    report(sampled.at, source);
    // A report that is overtaken by a newer one is of no more use.
    std::optional<Report> newest;
    for (; !source.under_way.empty() && source.under_way.front().arrival <= sampled.at;
         source.under_way.pop_front()) {
      newest = std::move(source.under_way.front());
    }
    // An empty report has no sample to show its age.
    if (newest && (!newest->queues.empty() ||
                   sampled.at - newest->from <= config_.policy.controller.guards.stale_after)) {
      delivered_.queues.insert(delivered_.queues.end(), newest->queues.begin(),
                               newest->queues.end());
    } else {
      delivered_.silent.push_back(node);
    }
  }
  return delivered_;
}

}  // namespace weir
