#include "weir/sdn-controller/guards/threshold_guard.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/sdn-controller/guards/change_in_words.h"
#include "weir/sdn-controller/guards/needs.h"
#include "weir/sdn-controller/guards/scope.h"

namespace weir::sdn {
namespace {

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5;
}

std::string describe(const Thresholds& t) {
  return fmt::format("{} to {} at {:g}, alpha {:g}", approximately(t.kmin), approximately(t.kmax),
                     t.pmax, t.pfc_alpha);
}

}  // namespace

ThresholdGuard::ThresholdGuard(const FabricView& view, AlertTable& alerts)
    : view_(view), alerts_(alerts), queues_(view.queue_count()) {
  if (view.settings().guards.rollback && !view.settings().learns_thresholds())
    rollback_.emplace(view);
}

void ThresholdGuard::review(const Telemetry& telemetry, std::vector<ThresholdChange>& changes) {
  for (const QueueSample& sample : telemetry.queues) read_back(telemetry.at, sample);
  std::vector<ThresholdChange> undoing =
      rollback_ ? rollback_->observe(telemetry) : std::vector<ThresholdChange>();
  // A proposal that the new bars leave standing undoes the harm by itself, and so goes first.
  std::vector<ThresholdChange> barred;
  size_t kept = 0;
  for (ThresholdChange& change : changes) {
    if (rollback_ && rollback_->holds_down(change)) {
      barred.push_back(std::move(change));
    } else if (review(telemetry.at, change, false)) {
      if (&change != &changes[kept]) changes[kept] = std::move(change);
      ++kept;
    }
  }
  changes.resize(kept);
  for (ThresholdChange& change : undoing) {
    if (review(telemetry.at, change, true)) changes.push_back(std::move(change));
  }
  for (ThresholdChange& change : barred) {
    if (review(telemetry.at, change, false)) changes.push_back(std::move(change));
  }
}

void ThresholdGuard::read_back(Time now, const QueueSample& sample) {
  Queue& queue = queues_[view_.index(sample)];
  if (!sample.knows(needs::kAnyChangeOfThresholds)) return;
  // With no delay, a change follows the sample of the same instant.
  if (!queue.is_unconfirmed || sample.at < queue.takes_effect || sample.at <= queue.last_written)
    return;
  if (sample.thresholds != queue.written &&
      sample.at < queue.takes_effect + write_allowance(view_.settings()))
    return;
  queue.is_unconfirmed = false;
  if (sample.thresholds == queue.written) {
    alerts_.clear(now, Alert::Kind::read_back, view_.index(sample));
    return;
  }
  alerts_.raise(now, Alert::Kind::read_back, view_.index(sample),
                fmt::format("{}, was set to {}, and reads back as {}",
                            view_.name_of(sample.port, sample.traffic_class),
                            describe(queue.written), describe(sample.thresholds)));
}

bool ThresholdGuard::review(Time now, ThresholdChange& change, bool is_rollback) {
  Queue& queue = queues_[view_.index(change.seen)];
  if (!change.seen.knows(needs::kAnyChangeOfThresholds)) return false;
  // It rests on thresholds that a write under way is about to replace.
  if (queue.is_unconfirmed || change.after == change.seen.thresholds) return false;
  change.at = now + view_.settings().delay;
  if (const auto objection = is_rollback ? std::nullopt : why_refused(now, change)) {
    change.outcome = Outcome::refused;
    change.reason += "; refused: " + *objection;
  } else {
    if (!is_rollback) shorten(change);
    if (change.after == change.seen.thresholds) return false;
    if (!writes_to(view_.settings(), view_.owner(change.seen.port)))
      change.outcome = Outcome::shadow;
  }
  if (change.outcome != Outcome::applied)
    return std::exchange(queue.withheld, change.after) != change.after;
  queue = {.written = change.after,
           .takes_effect = change.at,
           .last_written = now,
           .is_unconfirmed = true};
  if (rollback_) rollback_->note_applied(change);
  return true;
}

std::optional<std::string> ThresholdGuard::why_refused(Time now, const ThresholdChange& change) {
  const Thresholds& before = change.seen.thresholds;
  const Thresholds& after = change.after;
  if (after.kmin < 0_B) return "kmin is negative";
  if (auto defect = find_defect(after)) return defect;
  if (!view_.class_of(change.seen).marks && std::tie(after.kmin, after.kmax, after.pmax) !=
                                                std::tie(before.kmin, before.kmax, before.pmax)) {
    return "the class does not use ECN";
  }
  if (const Bytes pool = view_.pool(change.seen.port); after.kmax > std::max(pool, before.kmax)) {
    return fmt::format("kmax is more than the switch's pool of {}", approximately(pool));
  }
  if (rollback_ && rollback_->holds_down(change))
    return "a change of this kind was just rolled back";
  return after.pfc_alpha == before.pfc_alpha ? std::nullopt : why_alpha_refused(now, change);
}

std::optional<std::string> ThresholdGuard::why_alpha_refused(Time now,
                                                             const ThresholdChange& change) {
  const QueueSample& seen = change.seen;
  const PfcSettings& pfc = view_.pfc_of(seen);
  const double alpha = change.after.pfc_alpha;
  if (pfc.threshold) return "the class has a static PFC threshold";
  if (!is_power_of_two(alpha)) return "switches take alpha only in powers of two";
  if (alpha > seen.thresholds.pfc_alpha) return std::nullopt;
  if (view_.pool(seen.port).scaled(alpha) <
      pfc.resume_gap.value_or(view_.largest_frame() * 3) + view_.largest_frame()) {
    return "the port would pause at less than its resume gap";
  }
  const Bytes needed = required_headroom(
      view_.rate(seen.port), view_.topology().round_trip(seen.port), view_.largest_frame());
  if (pfc.headroom.value_or(needed) >= needed) return std::nullopt;
  alerts_.raise(now, Alert::Kind::headroom, view_.index(seen),
                fmt::format("{}, has {} of headroom and needs {}, so it may drop when it pauses",
                            view_.name_of(seen.port, seen.traffic_class),
                            approximately(*pfc.headroom), approximately(needed)));
  return "the port has too little headroom to pause earlier";
}

void ThresholdGuard::shorten(ThresholdChange& change) const {
  const double step = view_.settings().guards.max_step;
  const Thresholds& before = change.seen.thresholds;
  const Thresholds wanted = change.after;
  // From nothing, no factor would lead anywhere.
  const auto within_step = [&](Bytes from, Bytes to) {
    return std::clamp(to, from.scaled(1 / step),
                      std::max(from, view_.largest_frame()).scaled(step));
  };
  constexpr double kLeastPmax = 0.01;
  const double alpha_step = std::max(2.0, std::exp2(std::floor(std::log2(step))));
  Thresholds& after = change.after;
  after.kmax = within_step(before.kmax, wanted.kmax);
  after.kmin = within_step(before.kmin, wanted.kmin);
  after.pmax =
      std::clamp(wanted.pmax, before.pmax / step, std::max(before.pmax, kLeastPmax) * step);
  if (wanted.pfc_alpha > before.pfc_alpha * alpha_step)
    after.pfc_alpha = std::exp2(std::floor(std::log2(before.pfc_alpha * alpha_step)));
  if (wanted.pfc_alpha < before.pfc_alpha / alpha_step)
    after.pfc_alpha = std::exp2(std::ceil(std::log2(before.pfc_alpha / alpha_step)));
  if (after == wanted) return;
  change.reason += fmt::format("; shortened to a step of {:g} times, so for now {}", step,
                               change_in_words(before, after));
}

}  // namespace weir::sdn
