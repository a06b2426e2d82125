#include "weir/core/run/iteration_skipper.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weir {
namespace {

// Where iterations differ by chance, this many at least must give their mean to within this error.
constexpr size_t kFewestSamples = 4;
constexpr double kStandardError = 0.004;
// A controller that acts has had its say after so many rounds without a change.
constexpr int64_t kQuietRounds = 50;

}  // namespace

uint32_t IterationSkipper::before_iteration(Time now, Job& job, const Situation& situation) {
  const uint32_t left = job.spec().iterations - job.iterations_done();
  if (!situation.is_alone || has_lasting_trouble(now)) {
    job_ = nullptr;
    return 0;
  }
  const uint64_t mishaps = count_mishaps();
  // Packets start a job with windows and paths that its later iterations do not have.
  const bool has_warmed_up = situation.is_fluid || job.iterations_done() != 1;
  if (job_ != &job || epoch_ != situation.epoch || mishaps_ != mishaps ||
      was_fluid_ != situation.is_fluid || !has_warmed_up) {
    job_ = left > 1 ? &job : nullptr;
    if (job_ == nullptr) return 0;
    epoch_ = situation.epoch;
    mishaps_ = mishaps;
    was_fluid_ = situation.is_fluid;
    starts_ = {now};
    at_mark_ = read_counts(now);
    job.mark(now);
    return 0;
  }
  starts_.push_back(now);
  if (now == starts_.front() || !is_steady(job, situation.is_fluid)) return 0;
  const auto repeats = static_cast<uint32_t>(
      std::min<double>(std::floor(left / static_cast<double>(starts_.size() - 1)),
                       (situation.undisturbed_until - now).over(now - starts_.front())));
  if (repeats == 0) return 0;
  add_repeats(at_mark_, read_counts(now), repeats);
  skips_until_ = now + (now - starts_.front()) * repeats;
  job_ = nullptr;
  return repeats;
}

bool IterationSkipper::has_lasting_trouble(Time now) const {
  const ControllerSettings& controller = scenario_.policy.controller;
  // To the switches' counters, copied iterations would look like an idle fabric.
  if (controller.kind == ControllerKind::external || controller.reads_switches() ||
      control_.paces > 0)
    return true;
  for (PortId port = 0; port < scenario_.topology.port_count(); ++port) {
    if (scenario_.topology.is_nic(port) && fabric_.nic(port).cnps_sent() > 0) return true;
  }
  // Marks that come back on ACKs cut rates too.
  const auto echoes = [](const TrafficClass& each) {
    return each.cc == RateControl::dcqcn && !each.sends_cnps();
  };
  if (std::ranges::any_of(scenario_.policy.classes, echoes) &&
      std::ranges::any_of(read_counts(now).lanes,
                          [](const LaneCounts& lane) { return lane.marks > 0; }))
    return true;
  return std::ranges::any_of(scenario_.faults, [&](const Fault& fault) {
    return fault.is_in_force(now) && fault.probability > 0;
  });
}

uint64_t IterationSkipper::count_mishaps() const {
  const TransportCounters transport = fabric_.transport_counters();
  return transport.retransmissions + transport.timeouts + fabric_.trims() +
         control_.threshold_changes + control_.moves + control_.alerts_raised;
}

bool IterationSkipper::is_steady(const Job& job, bool is_fluid) const {
  const ControllerSettings& controller = scenario_.policy.controller;
  const Time span = starts_.back() - starts_.front();
  if (controller.acts() && span < controller.interval * kQuietRounds) return false;
  // Fluid that no rate control acts on does the same each time.
  if (is_fluid && job.traits().jitter == 0 && !controller.acts()) return true;
  if (starts_.size() <= kFewestSamples) return false;
  const auto samples = static_cast<double>(starts_.size() - 1);
  double squares = 0;
  for (size_t i = 1; i < starts_.size(); ++i)
    squares += std::pow((starts_[i] - starts_[i - 1]).over(span) * samples - 1, 2);
  return std::sqrt(squares / (samples - 1) / samples) <= kStandardError;
}

IterationSkipper::Counts IterationSkipper::read_counts(Time now) const {
  fabric_.catch_up(now);
  Counts counts{fabric_.transport_counters().received, {}, {}};
  for (PortId id = 0; id < scenario_.topology.port_count(); ++id) {
    const Port& port = fabric_.port(id);
    counts.ports.emplace_back(port.counters().data_packets, port.counters().busy);
    for (const TrafficClass& each : scenario_.policy.classes) {
      counts.lanes.push_back(
          {scenario_.topology.is_nic(id) ? 0 : fabric_.switch_port(id).queue(each.priority).marks(),
           port.flow_control().counters(now, each.priority)});
    }
  }
  return counts;
}

void IterationSkipper::add_repeats(const Counts& from, const Counts& to, uint32_t times) {
  Counts& sum = skipped_;
  sum.received += (to.received - from.received) * times;
  sum.ports.resize(to.ports.size());
  for (size_t i = 0; i < to.ports.size(); ++i) {
    sum.ports[i].first += (to.ports[i].first - from.ports[i].first) * times;
    sum.ports[i].second += (to.ports[i].second - from.ports[i].second) * times;
  }
  sum.lanes.resize(to.lanes.size());
  for (size_t i = 0; i < to.lanes.size(); ++i) {
    const auto& [marks, pauses] = from.lanes[i];
    sum.lanes[i].marks += (to.lanes[i].marks - marks) * times;
    sum.lanes[i].pauses.paused += (to.lanes[i].pauses.paused - pauses.paused) * times;
    sum.lanes[i].pauses.pausing += (to.lanes[i].pauses.pausing - pauses.pausing) * times;
    sum.lanes[i].pauses.pause_frames +=
        (to.lanes[i].pauses.pause_frames - pauses.pause_frames) * times;
  }
}

void IterationSkipper::add_counts_to_fabric() {
  const Counts counts = std::exchange(skipped_, {skipped_.received, {}, {}});
  const std::vector<TrafficClass>& classes = scenario_.policy.classes;
  for (PortId id = 0; id < counts.ports.size(); ++id) {
    fabric_.port(id).count_in_bulk(counts.ports[id].first, counts.ports[id].second);
    for (size_t i = 0; i < classes.size(); ++i) {
      const auto& [marks, pauses] = counts.lanes[id * classes.size() + i];
      fabric_.port(id).flow_control().count_in_bulk(classes[i].priority, pauses);
      if (marks > 0) fabric_.switch_port(id).queue(classes[i].priority).count_marks(marks);
    }
  }
}

}  // namespace weir
