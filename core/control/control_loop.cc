#include "weir/core/control/control_loop.h"

namespace weir {

ControlLoop::ControlLoop(const Scenario& scenario, Fabric& fabric, Scheduler& scheduler,
                         ControlPlane& plane)
    : policy_(scenario.policy),
      fabric_(fabric),
      plane_(plane),
      scheduler_(scheduler),
      alarm_(scheduler, *this),
      next_sample_(policy_.controller.interval) {
  for (const PortId port : scenario.topology.switch_ports()) {
    for (ClassId id = 0; id < policy_.class_count(); ++id) watched_.push_back({port, id, {}});
  }
}

void ControlLoop::start() { alarm_.ring_by(next_sample_); }

void ControlLoop::ring(Time now) {
  if (!under_way_.empty() && under_way_.front().first <= now) {
    const std::vector<Decision>& decisions = under_way_.front().second;
    if (plane_.apply(now, decisions, fabric_)) {
      applied_.insert(applied_.end(), decisions.begin(), decisions.end());
    }
    under_way_.pop_front();
  }
  if (next_sample_ <= now) {
    next_sample_ += policy_.controller.interval;
    ++rounds_;
    sample(now);
    std::vector<Decision> decisions = plane_.decide(telemetry_, fabric_);
    if (!decisions.empty()) {
      under_way_.emplace_back(now + policy_.controller.delay, std::move(decisions));
    }
  }
  alarm_.ring_by(under_way_.empty() ? next_sample_
                                    : std::min(next_sample_, under_way_.front().first));
}

void ControlLoop::sample(Time now) {
  telemetry_.at = now;
  // While a job computes the fabric may be idle for seconds, and reading every port would cost more
  // than the traffic does.
  const uint64_t packets = scheduler_.packets_delivered();
  if (std::exchange(packets_at_last_sample_, packets) == packets && telemetry_.queues.empty())
    return;
  telemetry_.queues.clear();
  for (Watched& watched : watched_) {
    const QueueSample sample = read(now, watched);
    if (sample.sent > 0_B || sample.watermark > 0_B || sample.pausing > Time() ||
        sample.drops > 0) {
      telemetry_.queues.push_back(sample);
    }
  }
}

QueueSample ControlLoop::read(Time now, Watched& watched) {
  const Priority priority = policy_.classes[watched.traffic_class].priority;
  SwitchPort& port = fabric_.switch_port(watched.port);
  EgressQueue& queue = port.queue(priority);
  const FlowControlCounters pauses = port.flow_control().counters(now, priority);
  const auto growth = [](auto& last, auto total) { return total - std::exchange(last, total); };
  QueueSample& totals = watched.totals;
  return {.port = watched.port,
          .traffic_class = watched.traffic_class,
          .depth = queue.depth(),
          .watermark = queue.take_watermark(WatermarkReader::telemetry),
          .sent = growth(totals.sent, queue.sent()),
          .marks = growth(totals.marks, queue.marks()),
          .drops = growth(totals.drops, port.counters().drops_by_priority[priority]),
          .pause_frames = growth(totals.pause_frames, pauses.pause_frames),
          .paused = growth(totals.paused, pauses.paused),
          .pausing = growth(totals.pausing, pauses.pausing),
          .pool_used = port.owner().buffer.used_share(),
          .thresholds = port.thresholds(priority)};
}

}  // namespace weir
