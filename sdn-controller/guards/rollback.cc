#include "weir/sdn-controller/guards/rollback.h"

#include <fmt/format.h>

#include <utility>

#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

constexpr int kSamplesToPass = 2;
constexpr int kSamplesToFail = 2;
constexpr int kRoundsBarred = 5;
// A sample is short, and the objective is over a whole run; so only a plain breach counts.
constexpr double kPlainlyLate = 0.2;
constexpr double kPlainlyOver = 5;
constexpr double kWorse = 2;

size_t switch_key(const FabricView& view, const QueueSample& queue) {
  return view.index(view.topology().node(view.owner(queue.port)).ports.front(),
                    queue.traffic_class);
}

}  // namespace

bool Rollback::could_cause(Harm harm, const Thresholds& passed, const Thresholds& tried) {
  const bool marks_later =
      tried.kmin > passed.kmin || tried.kmax > passed.kmax || tried.pmax < passed.pmax;
  const bool marks_earlier =
      tried.kmin < passed.kmin || tried.kmax < passed.kmax || tried.pmax > passed.pmax;
  if (harm == Harm::throughput) return marks_earlier;
  if (harm == Harm::delay) return marks_later && tried.kmax >= passed.kmax;
  return (marks_later && tried.kmax >= passed.kmax) || tried.pfc_alpha < passed.pfc_alpha;
}

Rollback::Health Rollback::health_of(const QueueSample& queue) const {
  const auto found = pausing_and_drops_.find(switch_key(view_, queue));
  const OfSwitch all = found == pausing_and_drops_.end() ? OfSwitch() : found->second;
  Figures unknown = queue.unknown;
  unknown.add(all.unknown);
  return {queue.late_share(), all.pausing_share, view_.utilisation(queue),
          all.drops,          queue.marks > 0,   unknown};
}

Rollback::Harm Rollback::find_harm(const QueueSample& queue, const Health& baseline) const {
  const Health now = health_of(queue);
  // Harm is a figure that has got worse, which takes one from before.
  const auto was_known = [&](Figures figures) { return !baseline.unknown.has_any_of(figures); };
  const bool is_involved = !queue.knows({Figure::watermark}) ||
                           queue.watermark > view_.largest_frame() * 4 || queue.pausing > Time() ||
                           queue.drops > 0;
  if (!is_involved || queue.paused > Time()) return Harm::none;
  if (now.drops && was_known({Figure::drops}) && !baseline.drops) return Harm::drops;
  const double allowed = view_.class_of(queue).bounds().pause_share;
  if (was_known({Figure::pausing}) &&
      now.pausing_share > std::max(kPlainlyOver * allowed, kWorse * baseline.pausing_share))
    return Harm::pauses;
  if (was_known(needs::kLateShare) &&
      now.late_share > std::max(kPlainlyLate, kWorse * baseline.late_share))
    return Harm::delay;
  return now.marks && queue.knows(needs::kLoad) && now.utilisation * kWorse < baseline.utilisation
             ? Harm::throughput
             : Harm::none;
}

std::optional<ThresholdChange> Rollback::judge(Time now, const QueueSample& queue, Trial& trial) {
  static constexpr std::array<std::string_view, 5> kHarms{
      "", "its switch began to drop", "packets ran late", "its switch paused too much",
      "throughput fell by half"};
  const Thresholds in_force = std::exchange(trial.sampled, queue.thresholds);
  if (queue.at - queue.span < trial.from) return std::nullopt;
  const Harm harm = find_harm(queue, trial.baseline);
  if (harm == Harm::none || !could_cause(harm, trial.passed, in_force)) {
    // A sample passes only if it shows all that the one before the change did.
    Figures compared = needs::kTrialOfAChange;
    compared.remove(trial.baseline.unknown);
    if (health_of(queue).unknown.has_any_of(compared)) return std::nullopt;
    trial.bad = 0;
    if (++trial.good < kSamplesToPass) return std::nullopt;
    trial = {in_force, health_of(queue), trial.from, trial.last_change, queue.thresholds};
    return std::nullopt;
  }
  trial.good = 0;
  if (++trial.bad < kSamplesToFail || !could_cause(harm, trial.passed, queue.thresholds))
    return std::nullopt;
  const Time round = view_.settings().interval + view_.settings().delay;
  hold_downs_[view_.index(queue)] = {harm, trial.passed, now + round * kRoundsBarred};
  return ThresholdChange{
      queue, trial.passed,
      fmt::format("roll back: {} after the change", kHarms[static_cast<size_t>(harm)])};
}

std::vector<ThresholdChange> Rollback::observe(const Telemetry& telemetry) {
  pausing_and_drops_.clear();
  for (const QueueSample& queue : telemetry.queues) {
    if (queue.pausing == Time() && queue.drops == 0 &&
        queue.knows({Figure::pausing, Figure::drops}))
      continue;
    OfSwitch& all = pausing_and_drops_[switch_key(view_, queue)];
    all.pausing_share = std::max(all.pausing_share, queue.pausing_share());
    all.drops |= queue.drops > 0;
    for (const Figure figure : {Figure::pausing, Figure::drops}) {
      if (!queue.knows({figure})) all.unknown.add({figure});
    }
  }
  std::erase_if(hold_downs_, [&](const auto& bar) { return bar.second.until <= telemetry.at; });
  std::vector<ThresholdChange> undone;
  for (const QueueSample& queue : telemetry.queues) {
    std::optional<Trial>& trial = trials_[view_.index(queue)];
    if (!trial || !queue.knows(needs::kAnyChangeOfThresholds)) continue;
    if (std::optional<ThresholdChange> change = judge(telemetry.at, queue, *trial))
      undone.push_back(std::move(*change));
    if (queue.at >= trial->last_change && trial->passed == queue.thresholds) trial.reset();
  }
  return undone;
}

void Rollback::note_applied(const ThresholdChange& change) {
  std::optional<Trial>& trial = trials_[view_.index(change.seen)];
  if (!trial)
    trial = {change.seen.thresholds, health_of(change.seen), change.at, change.at,
             change.seen.thresholds};
  trial->last_change = change.at;
}

bool Rollback::holds_down(const ThresholdChange& change) const {
  if (hold_downs_.empty()) return false;
  const auto bar = hold_downs_.find(view_.index(change.seen));
  return bar != hold_downs_.end() &&
         could_cause(bar->second.harm, bar->second.passed, change.after);
}

}  // namespace weir::sdn
