#include "weir/core/results/queue_recorder.h"

#include <algorithm>

namespace weir {
namespace {
constexpr size_t kValuesKept = 4'000'000;
constexpr size_t kFewestPeriods = 64;
constexpr size_t kMostPeriods = 1024;
}  // namespace

QueueRecorder::QueueRecorder(const FabricConfig& config, Fabric& fabric)
    : is_scheduled_(config.switching.scheduled), series_{1_us, 0, {}} {
  const Topology& topology = config.topology;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    for (const PortId id : topology.node(node).ports) {
      SwitchPort& port = fabric.switch_port(id);
      for (ClassId traffic_class = 0; traffic_class < config.policy.class_count();
           ++traffic_class) {
        const auto [first, second] =
            port.owner().lanes_of(config.policy.classes[traffic_class].priority);
        queues_.push_back({&port.queue(first), second == first ? nullptr : &port.queue(second)});
        series_.traces.push_back({id, traffic_class, {}});
      }
    }
    switches_.push_back({&fabric.scheduler_of(node), queues_.size()});
  }
  capacity_ = std::clamp(kValuesKept / series_.traces.size(), kFewestPeriods, kMostPeriods) / 2 * 2;
}

void QueueRecorder::sample() {
  constexpr size_t kAhead = 12;
  ++series_.length;
  size_t begin = 0;
  for (Watched& watched : switches_) {
    const uint64_t arrivals = watched.scheduler->arrivals();
    if (std::exchange(watched.arrivals, arrivals) != arrivals || !watched.was_empty ||
        is_scheduled_) {
      watched.was_empty = true;
      for (size_t queue = begin; queue < watched.end; ++queue) {
        if (const size_t coming = queue + kAhead; coming < queues_.size()) {
          queues_[coming].first->prefetch_watermarks();
          const std::vector<Bytes>& peaks = series_.traces[coming].peaks;
          prefetch(peaks.data() + peaks.size());
        }
        watched.was_empty &= !sample(queue);
      }
    }
    begin = watched.end;
  }
  if (series_.length == capacity_) halve();
}

bool QueueRecorder::sample(size_t queue) {
  const auto [first, second] = queues_[queue];
  Bytes peak = first->take_watermark(WatermarkReader::series);
  if (second != nullptr) peak = std::max(peak, second->take_watermark(WatermarkReader::series));
  if (peak == 0_B) return false;
  std::vector<Bytes>& peaks = series_.traces[queue].peaks;
  if (peaks.size() + 1 < series_.length) peaks.resize(series_.length - 1);
  peaks.push_back(peak);
  return true;
}

void QueueRecorder::halve() {
  for (QueueTrace& trace : series_.traces) {
    std::vector<Bytes>& peaks = trace.peaks;
    peaks.resize((peaks.size() + 1) / 2 * 2);
    for (size_t i = 0; i < peaks.size(); i += 2) peaks[i / 2] = std::max(peaks[i], peaks[i + 1]);
    peaks.resize(peaks.size() / 2);
  }
  series_.length /= 2;
  series_.period = series_.period * 2;
}

QueueSeries QueueRecorder::deepest(size_t count) const {
  std::vector<std::pair<Bytes, const QueueTrace*>> ranked;
  for (const QueueTrace& trace : series_.traces) {
    if (!trace.peaks.empty()) ranked.emplace_back(std::ranges::max(trace.peaks), &trace);
  }
  std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  ranked.resize(std::min(count, ranked.size()));
  QueueSeries series{series_.period, series_.length, {}};
  for (const auto& [peak, trace] : ranked) series.traces.push_back(*trace);
  return series;
}

}  // namespace weir
