#include "weir/experiments/counters/counter_analysis.h"

#include <algorithm>

#include "weir/core/error.h"
#include "weir/core/telemetry/counter_differ.h"

namespace weir::experiments {
namespace {

bool is_recorded(const formats::dumps::SavedSwitch& saved) {
  return saved.form == formats::dumps::SavedSwitch::Form::recording;
}

QueueSample sample_of_totals(const QueueReading& queue, PortId port) {
  using enum SwitchCounter;
  constexpr uint64_t kLargestTotal = uint64_t{1} << 60U;
  const auto total = [&](SwitchCounter counter) {
    return std::min(kLargestTotal, queue.counters[counter].value_or(0));
  };
  const auto size = [&](SwitchCounter counter) {
    return Bytes(static_cast<int64_t>(total(counter)));
  };
  QueueSample sample{
      .port = port,
      .traffic_class = queue.priority,
      .at = 1_s,
      .span = 1_s,
      .depth = std::min(1000_GB, size(occupancy)),
      .watermark = std::min(1000_GB, size(watermark)),
      .sent = size(sent_bytes),
      .packets = total(sent_packets),
      .marks = total(marks),
      .drops = total(drops),
      .pause_frames = total(pauses_sent),
      .watchdog = total(watchdog) != 0,
      .unknown = {weir::Figure::paused, weir::Figure::pausing, weir::Figure::thresholds},
      .pauses_received = total(pauses_received)};
  if (!queue.counters[sent_bytes]) sample.unknown.add({weir::Figure::sent});
  return sample;
}

}  // namespace

CounterAnalysis::CounterAnalysis(formats::dumps::SavedCounters saved)
    : saved_(std::move(saved)),
      fabric_(saved_.switches),
      has_only_totals_(std::ranges::none_of(saved_.switches, is_recorded)) {
  if (saved_.switches.empty()) return;
  if (!has_only_totals_ && !std::ranges::all_of(saved_.switches, is_recorded)) {
    throw InputError(
        "a recording covers a span of time, and a dump or `show` all the time before it; explain "
        "each by itself");
  }
  IncidentLog log(fabric_.config());
  if (has_only_totals_) {
    log.observe(totals());
  } else {
    follow_recording();
    for (const Telemetry& round : rounds_) log.observe(round);
  }
  incidents_ = log.worst_first();
}

void CounterAnalysis::follow_recording() {
  const FabricView view(fabric_.config());
  CounterDiffer differ(view);
  std::map<Time, std::vector<std::pair<size_t, const SwitchReading*>>> by_time;
  for (size_t place = 0; place < saved_.switches.size(); ++place) {
    differ.set_ports(fabric_.node_of(place), fabric_.ports_of(place));
    for (const SwitchReading& reading : saved_.switches[place].readings)
      by_time[reading.at].emplace_back(place, &reading);
  }
  for (const auto& [at, readings] : by_time) {
    FabricReading round{at};
    round.switches.resize(view.topology().switch_count());
    for (const auto& [place, reading] : readings) {
      round.switches[place] = *reading;
      round.switches[place]->flows.clear();
    }
    rounds_.push_back(differ.diff(round));
  }
}

Telemetry CounterAnalysis::totals() const {
  const Topology& topology = fabric_.config().topology;
  Telemetry telemetry{1_s};
  for (size_t place = 0; place < saved_.switches.size(); ++place) {
    for (const QueueReading& queue : saved_.switches[place].readings.front().queues) {
      if (!queue.counters.is_empty())
        telemetry.queues.push_back(sample_of_totals(queue, fabric_.ports_of(place)[queue.port]));
    }
  }
  for (NodeId node = fabric_.node_of(saved_.switches.size()); node < topology.node_count(); ++node)
    telemetry.silent.push_back(node);
  return telemetry;
}

}  // namespace weir::experiments
