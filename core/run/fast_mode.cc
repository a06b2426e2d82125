#include "weir/core/run/fast_mode.h"

#include <algorithm>
#include <utility>

#include "weir/core/fluid/fluid_network.h"

namespace weir {

FastMode::FastMode(const Parts& parts, const FastStart& start,
                   std::function<void(Time now)> end_run)
    : parts_(parts),
      packets_until_(start.packets_until.value_or(Time())),
      obstacle_(start.obstacle),
      iterations_(parts.scenario, parts.fabric, parts.control) {
  FluidNetwork* const fluid = parts.fabric.fluid();
  if (fluid == nullptr) return;
  carriers_.emplace(parts.scenario, parts.fabric, parts.coordinator, packets_until_);
  if (!start.packets_until) {
    const auto has_iterated = [this] {
      return std::ranges::all_of(parts_.jobs, [](const Job& job) {
        return job.iterations_done() > 0 || (job.started_at() == kNever && job.due_at() == kNever);
      });
    };
    trial_.emplace(parts.scenario, parts.fabric, parts.coordinator,
                   ChanceTrial::Hooks{has_iterated, std::move(end_run)});
  }
  if (start.never_queues) fluid->traffic().never_queue();
  fluid->traffic().set_hooks({[this](Time now, std::string_view what) {
                                carriers_->keep_to_packets(now, what);
                                if (trial_) trial_->note_obstacle(now);
                              },
                              [this](Time now) {
                                if (trial_) trial_->note_chance(now);
                              }});
}

void FastMode::start() {
  if (carriers_) carriers_->start();
}

uint32_t FastMode::repeats_in_place_of_iteration(Time now, Job& job) {
  IterationSkipper::Situation situation{
      parts_.faults.actions_left(), true,
      parts_.fabric.fluid() != nullptr && parts_.fabric.fluid()->is_fluid(),
      std::min({parts_.scenario.stop - Time(1), parts_.faults.next_action(), kLongestRun})};
  for (const Job& other : parts_.jobs) {
    situation.epoch = situation.epoch * 3 + (other.finished_at() != kNever  ? 2
                                             : other.started_at() != kNever ? 1
                                                                            : 0);
    if (&other == &job) continue;
    situation.is_alone &= other.started_at() == kNever || other.finished_at() != kNever;
    situation.undisturbed_until = std::min(situation.undisturbed_until, other.due_at());
  }
  const uint32_t repeats = iterations_.before_iteration(now, job, situation);
  if (repeats > 0 && trial_) trial_->give_up();
  return repeats;
}

std::optional<FastStart> FastMode::second_start() const {
  const std::optional<Time> until = trial_ ? trial_->verdict() : std::nullopt;
  if (!until) return std::nullopt;
  return FastStart{until, false, carriers_->note()};
}

void FastMode::finish(RunResult& result) {
  const FluidNetwork* const fluid = parts_.fabric.fluid();
  parts_.fabric.catch_up(result.duration);
  iterations_.add_counts_to_fabric();
  const Bytes simulated = parts_.fabric.transport_counters().received;
  const Bytes as_packets = simulated - (fluid != nullptr ? fluid->carried_as_fluid() : 0_B);
  result.share_skipped = 1 - as_packets.over(simulated + iterations_.skipped_bytes());
  if (const std::string why = packets_because(); !why.empty() && as_packets > 0_B)
    result.warnings.push_back(
        (as_packets == simulated
             ? "this fast run sent its messages as packets, since "
             : "for a part of this fast run its messages went as packets, since ") +
        why);
}

std::string FastMode::packets_because() const {
  if (!carriers_) return find_obstacle_to_fluid(parts_.scenario, parts_.plan).value_or("");
  if (!carriers_->note().empty()) return carriers_->note();
  if (!obstacle_.empty()) return obstacle_;
  if (std::ranges::any_of(parts_.scenario.faults,
                          [](const Fault& fault) { return fault.kind != Fault::Kind::telemetry; }))
    return "there are faults";
  if (packets_until_ > Time()) return "chance decides which flows DCQCN cuts first";
  return parts_.fabric.fluid()->is_fluid() ? "" : "packets spread unevenly over the routes";
}

}  // namespace weir
