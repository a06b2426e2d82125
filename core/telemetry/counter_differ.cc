#include "weir/core/telemetry/counter_differ.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

using enum SwitchCounter;

// A longer silence has no share of time worth knowing.
constexpr uint64_t kLongestSpanNs = uint64_t{86'400} * 1'000'000'000;
// Each group of counters is polled by itself, so one may be this far behind another.
constexpr Time kPollsApart = 60_s;
constexpr uint64_t kLargestDepth = uint64_t{1} << 40U;

bool is_idle(const QueueSample& sample) {
  return sample.knows({Figure::sent}) && sample.sent + sample.depth == 0_B &&
         sample.marks + sample.drops + sample.pause_frames + sample.pauses_received == 0 &&
         sample.paused == Time() && !sample.watchdog;
}

}  // namespace

CounterDiffer::CounterDiffer(const FabricView& view)
    : view_(view), last_(view.queue_count()), tunings_(view.queue_count()), flows_(view) {
  const Topology& topology = view.topology();
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node)
    sources_.push_back({topology.node(node).ports});
  for (ClassId id = 0; id < view.policy().class_count(); ++id)
    class_at_[view.policy().classes[id].priority] = id;
}

void CounterDiffer::set_ports(NodeId node, std::vector<PortId> ports) {
  sources_[node - view_.topology().host_count()] = {std::move(ports)};
}

Telemetry CounterDiffer::diff(const FabricReading& reading) {
  Telemetry telemetry{.at = reading.at, .nics = reading.nics};
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (!reading.switches[i] || !read_switch(sources_[i], *reading.switches[i], telemetry))
      telemetry.silent.push_back(view_.topology().host_count() + static_cast<NodeId>(i));
    for (const PortId port : sources_[i].down)
      telemetry.down.insert(telemetry.down.end(), {port, far_port(port)});
  }
  std::ranges::sort(telemetry.down);
  telemetry.down.erase(std::unique(telemetry.down.begin(), telemetry.down.end()),
                       telemetry.down.end());
  add_pausing(telemetry);
  flows_.report(telemetry);
  return telemetry;
}

// Such a queue is reported though it is idle, so that its change can be read back and taken back.
bool CounterDiffer::is_tuned(const QueueReading& reading, size_t index) {
  Tuning& tuning = tunings_[index];
  if (!tuning.first) tuning.first = reading.thresholds;
  const bool is_changed = tuning.first != reading.thresholds;
  return std::exchange(tuning.was_changed, is_changed) || is_changed;
}

bool CounterDiffer::read_switch(Source& source, const SwitchReading& reading,
                                Telemetry& telemetry) {
  source.down.clear();
  for (const uint32_t own : reading.down) {
    if (source.port(own) != kNoPort) source.down.push_back(source.port(own));
  }
  for (const FlowReading& flow : reading.flows) {
    if (const PortId port = source.port(flow.ingress); port != kNoPort)
      flows_.add(reading.at, flow, far_port(port));
  }
  const std::optional<uint64_t> before = std::exchange(source.clock_ns, reading.clock_ns);
  if (before == reading.clock_ns) return false;
  // A clock that went back is a switch that has started again.
  const bool has_span = before && reading.clock_ns - *before <= kLongestSpanNs;
  const Time span = has_span ? 1_ns * static_cast<int64_t>(reading.clock_ns - *before) : Time();

  const size_t first = telemetry.queues.size();
  for (const QueueReading& queue : reading.queues) {
    const PortId port = source.port(queue.port);
    const std::optional<ClassId> id = class_at_[queue.priority];
    if (port == kNoPort || !id) continue;
    if (has_span && last_[view_.index(port, *id)][watermark] != queue.counters[watermark])
      source.watermarks_changed_at = reading.at;
    QueueSample sample = sample_of(queue, port, *id, span);
    const bool is_watched = is_tuned(queue, view_.index(sample));
    if (!has_span || (is_idle(sample) && !is_watched)) continue;
    take_thresholds(queue, sample);
    telemetry.queues.push_back(sample);
  }
  for (QueueSample& sample : std::span(telemetry.queues).subspan(first)) {
    sample.at = reading.at;
    // SONiC does not say when it polled them, but a value that changes does.
    sample.watermark_span = reading.watermark_interval;
    sample.watermark_at =
        std::max(source.watermarks_changed_at, reading.at - reading.watermark_interval);
  }
  return has_span;
}

QueueSample CounterDiffer::sample_of(const QueueReading& reading, PortId port, ClassId id,
                                     Time span) {
  const CounterValues& now = reading.counters;
  const CounterValues before = std::exchange(last_[view_.index(port, id)], now);
  // Unsigned subtraction is right across a wrap. After a reset it gives more than the link could
  // have carried, and then the queue's other counters are in doubt too.
  const auto most_bytes =
      static_cast<uint64_t>(bytes_sent_in(span + kPollsApart, view_.rate(port)).count());
  CounterValues grown;
  for (size_t i = 0; i < kGrowingCounters; ++i) {
    const auto counter = static_cast<SwitchCounter>(i);
    if (!now[counter] || !before[counter]) continue;
    const uint64_t growth = *now[counter] - *before[counter];
    if (growth > (counter == paused_us ? to_ns(span + kPollsApart) / 1000 : most_bytes)) {
      grown = {};
      break;
    }
    grown.set(counter, growth);
  }

  QueueSample sample{.port = port,
                     .traffic_class = id,
                     .span = span,
                     .unknown = {Figure::waited_over, Figure::pool_used}};
  const auto known = [&](std::optional<uint64_t> value, Figure figure) {
    if (!value) sample.unknown.add({figure});
    return value.value_or(0);
  };
  const auto size = [](uint64_t count) { return Bytes(static_cast<int64_t>(count)); };
  sample.sent = size(known(grown[sent_bytes], Figure::sent));
  sample.packets = known(grown[sent_packets], Figure::packets);
  sample.drops = known(grown[drops], Figure::drops);
  sample.marks = known(grown[marks], Figure::marks);
  sample.pause_frames = known(grown[pauses_sent], Figure::pause_frames);
  sample.pauses_received = grown[pauses_received].value_or(0);
  // Some chips time no pauses. One that got no pause frame was not paused.
  if (!grown[paused_us] && grown[pauses_received] == 0U) grown.set(paused_us, 0);
  sample.paused =
      std::min(span, 1_us * static_cast<int64_t>(known(grown[paused_us], Figure::paused)));
  if (grown[pauses_sent] != 0U) sample.unknown.add({Figure::pausing});
  sample.depth = size(std::min(kLargestDepth, known(now[occupancy], Figure::depth)));
  sample.watermark = size(std::min(kLargestDepth, known(now[watermark], Figure::watermark)));
  if (now[watermark]) sample.watermark = std::max(sample.watermark, sample.depth);
  sample.watchdog = known(now[watchdog], Figure::watchdog) != 0;
  return sample;
}

// The policy stands in for those that do not apply to the class.
void CounterDiffer::take_thresholds(const QueueReading& reading, QueueSample& sample) const {
  const TrafficClass& traffic_class = view_.class_of(sample);
  Thresholds& thresholds = sample.thresholds = reading.thresholds;
  if (thresholds.kmax > 0_B && thresholds.pfc_alpha > 0) return;
  const Thresholds of_policy = view_.initial_thresholds(sample.port, sample.traffic_class);
  if (thresholds.pfc_alpha == 0) thresholds.pfc_alpha = of_policy.pfc_alpha;
  if (thresholds.kmax > 0_B) return;
  if (traffic_class.marks) sample.unknown.add({Figure::thresholds});
  thresholds = {of_policy.kmin, of_policy.kmax, of_policy.pmax, thresholds.pfc_alpha};
}

// No switch times the pauses that it sends, but the switch that gets them may.
void CounterDiffer::add_pausing(Telemetry& telemetry) const {
  std::unordered_map<size_t, Time> paused;
  for (const QueueSample& sample : telemetry.queues) {
    if (sample.paused > Time()) paused[view_.index(sample)] = sample.paused;
  }
  for (QueueSample& sample : telemetry.queues) {
    if (sample.knows({Figure::pausing})) continue;
    const auto peer = paused.find(view_.index(far_port(sample.port), sample.traffic_class));
    if (peer == paused.end()) continue;
    sample.pausing = std::min(sample.span, peer->second);
    sample.unknown.remove({Figure::pausing});
  }
}

}  // namespace weir
