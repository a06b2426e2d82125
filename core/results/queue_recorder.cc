#include "weir/core/results/queue_recorder.h"

#include <algorithm>

namespace weir {
namespace {
constexpr size_t kValuesKept = 4'000'000;
constexpr size_t kFewestPeriods = 64;
constexpr size_t kMostPeriods = 1024;
}  // namespace

QueueRecorder::QueueRecorder(const FabricConfig& config, Fabric& fabric)
    : policy_(config.policy), switching_(config.switching), fabric_(fabric), series_{1_us, 0, {}} {
  for (const PortId port : config.topology.switch_ports()) {
    for (ClassId id = 0; id < policy_.class_count(); ++id) series_.traces.push_back({port, id, {}});
  }
  for (NodeId node = config.topology.host_count(); node < config.topology.node_count(); ++node) {
    switches_.push_back({&fabric.scheduler_of(node),
                         config.topology.node(node).ports.size() * policy_.class_count()});
  }
  capacity_ = std::clamp(kValuesKept / series_.traces.size(), kFewestPeriods, kMostPeriods) / 2 * 2;
}

void QueueRecorder::sample() {
  ++series_.length;
  std::span<QueueTrace> rest = series_.traces;
  for (Watched& watched : switches_) {
    const std::span<QueueTrace> own =
        std::exchange(rest, rest.subspan(watched.traces)).first(watched.traces);
    const uint64_t arrivals = watched.scheduler->arrivals();
    if (std::exchange(watched.arrivals, arrivals) == arrivals && watched.was_empty) continue;
    watched.was_empty = true;
    for (QueueTrace& trace : own) watched.was_empty &= !sample(trace);
  }
  if (series_.length == capacity_) halve();
}

bool QueueRecorder::sample(QueueTrace& trace) {
  const Priority priority = policy_.classes[trace.traffic_class].priority;
  SwitchPort& port = fabric_.switch_port(trace.port);
  Bytes peak = port.queue(priority).take_watermark(WatermarkReader::series);
  if (const Priority second = switching_.second_lanes[priority]; second != priority)
    peak = std::max(peak, port.queue(second).take_watermark(WatermarkReader::series));
  if (peak == 0_B) return false;
  trace.peaks.resize(series_.length);
  trace.peaks.back() = peak;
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
