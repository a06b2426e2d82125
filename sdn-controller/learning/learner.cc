#include "weir/sdn-controller/learning/learner.h"

#include <fmt/format.h>

#include <utility>

#include "weir/sdn-controller/guards/scope.h"

namespace weir::sdn {
namespace {

constexpr size_t kStepsOfFirstLook = 4;
constexpr size_t kStepsOfWatching = 8;
// DCQCN's default steps take this many to regain what a trial has cost.
constexpr size_t kStepsToRecover = 3;
constexpr int64_t kRoundsToTakeEffect = 4;
// SONiC polls them once a second at best.
constexpr Time kUntilIngressDropsShow = 1_s;
constexpr int kMostBlindRounds = 10;
// The fabric may have changed in ways that its counters do not show.
constexpr Time kLongestRest = 600_s;
// With fewer marks than this, their thresholds hardly matter.
constexpr double kMarksThatMatter = 0.003;
// A trial that is kept early may be too rough to compare the next with.
constexpr double kRough = 0.04;
constexpr double kEarlier = 0.25;
constexpr double kLater = 2;
constexpr double kMoreAlpha = 4;
constexpr double kLeastEcnFactor = 1.0 / 16;
constexpr double kMostEcnFactor = 4;

const char* why_without_effect(const FabricView& view) {
  return view.settings().shadow ? "it was only proposed" : "it did not take effect";
}

}  // namespace

Learner::Learner(const FabricView& view)
    : view_(view), cadence_(view), writer_(view), pins_(view), latest_(view, Time()) {}

void Learner::propose(const Telemetry& telemetry, Plan& plan) {
  now_ = telemetry.at;
  const ControllerSettings& settings = view_.settings();
  // What an earlier controller left on the NICs is where this one starts.
  if (!telemetry.nics.empty() && !std::exchange(knows_nics_, true)) {
    kept_.dcqcn = telemetry.nics.front().tuning;
    if (!is_on_trial()) writer_.want(kept_, "restore: the other hosts have this");
  }
  if (settings.learns_paths()) pins_.observe(telemetry, plan);

  const Cadence::Round round = cadence_.follow(telemetry);
  latest_.add(telemetry, round);
  blind_rounds_ = round.length == Time() ? std::min(blind_rounds_ + 1, kMostBlindRounds) : 0;
  if (blind_rounds_ == kMostBlindRounds && is_on_trial()) {
    abandon_trial("too many switches are silent to measure it", plan);
  } else if (round.is_new_rhythm && phase_ != Phase::resting) {
    abandon_trial("the job fell silent, so it will be measured in whole bursts", plan);
    steps_to_settle_ = 0;
  } else if (round.ends_step) {
    end_step(plan);
  }

  const SettingsWriter::Progress of_queues = writer_.write_thresholds(telemetry, plan);
  progress_ = settings.nic_tuning ? writer_.write_nics(telemetry, plan) : of_queues;
  if (candidate_.lever != Candidate::Lever::dcqcn) progress_ = of_queues;
}

void Learner::measure_anew(Phase phase, size_t steps_to_settle) {
  phase_ = phase;
  steps_to_settle_ = steps_to_settle;
  latest_ = Measurement(view_, now_);
}

void Learner::take_as_base() {
  base_ = latest_;
  is_base_low_ = false;
  is_base_rough_ = false;
}

void Learner::end_step(Plan& plan) {
  if (steps_to_settle_ > 0) return measure_anew(phase_, steps_to_settle_ - 1);
  const bool has_looked = latest_.steps() >= kStepsOfFirstLook && is_precise(latest_);
  switch (phase_) {
    case Phase::measuring:
      if (has_looked) begin_trials(plan);
      break;
    case Phase::remeasuring:
      if (!has_looked) break;
      take_as_base();
      begin_next_trial(plan);
      break;
    case Phase::applying:
      await_change(plan);
      break;
    case Phase::trying:
      judge_trial(plan);
      break;
    case Phase::resting:
      if (has_looked && latest_.steps() >= kStepsOfWatching) watch_for_change(plan);
      break;
  }
}

// Paths come first, since they remove congestion where the other levers only share it out.
void Learner::begin_trials(Plan& plan) {
  using enum Candidate::Lever;
  take_as_base();
  const QueuePressure pressure = base_->pressure();
  say(plan,
      fmt::format("measure: the hosts receive {:.3g} GB/s, and {}", base_->bytes_a_second() / 1e9,
                  pressure.is_congested ? pressure.sign : "nothing is congested"));
  const ControllerSettings& settings = view_.settings();
  agenda_.clear();
  if (settings.learns_paths()) agenda_.push_back({paths});
  if (settings.nic_tuning && knows_nics_) {
    for (const NamedTuning& each :
         dcqcn_candidates(view_.policy(), view_.topology().slowest_rate()))
      agenda_.push_back({dcqcn, 1, each});
    agenda_.push_back({dcqcn});
  }
  // By then sFlow has shown more of the flows.
  if (settings.learns_paths()) agenda_.push_back({paths});
  if (settings.learns_thresholds()) {
    const double step = settings.guards.max_step;
    agenda_.insert(agenda_.end(), {{alpha, std::clamp(step, 2.0, kMoreAlpha)},
                                   {ecn, std::max(kEarlier, 1 / step)},
                                   {ecn, std::min(kLater, step)}});
  }
  begin_next_trial(plan);
}

void Learner::begin_next_trial(Plan& plan) {
  was_healthy_ = !base_->pressure().is_congested;
  for (; !agenda_.empty() && !was_healthy_; agenda_.pop_front()) {
    // That would flatter any change. But quicker NICs would only get there sooner.
    if (agenda_.front().lever != Candidate::Lever::dcqcn && is_base_low_)
      return measure_anew(Phase::remeasuring, kStepsToRecover);
    if (is_base_rough_) return measure_anew(Phase::remeasuring, 0);
    tried_ = kept_;
    const std::optional<std::string> what = put_on_trial(agenda_.front(), plan);
    if (!what) continue;
    candidate_ = agenda_.front();
    agenda_.pop_front();
    say(plan, "try: " + *what);
    if (tried_ != kept_) writer_.want(tried_, "try: " + *what);
    tried_at_ = now_ + view_.settings().delay;
    return measure_anew(Phase::applying, 0);
  }
  say(plan, was_healthy_ ? "rest: no queue marks, pauses or drops"
                         : "rest: there is nothing more to try on this job");
  base_.reset();
  rests_since_ = now_;
  measure_anew(Phase::resting, kStepsToRecover);
}

std::optional<std::string> Learner::put_on_trial(const Candidate& candidate, Plan& plan) {
  const QueuePressure pressure = base_->pressure();
  switch (candidate.lever) {
    case Candidate::Lever::paths:
      return pins_.try_better(plan);
    case Candidate::Lever::dcqcn:
      tried_.dcqcn = candidate.dcqcn ? std::optional(candidate.dcqcn->tuning) : std::nullopt;
      if (tried_ == kept_) return std::nullopt;
      if (!candidate.dcqcn) return "the policy's own DCQCN again";
      return fmt::format("NICs that regain their rate sooner, in {}, since {}",
                         describe(*tried_.dcqcn), pressure.sign);
    case Candidate::Lever::alpha:
      tried_.alpha_factor *= candidate.factor;
      if (pressure.paused < 0.5 || tried_.alpha_factor > kMoreAlpha * kMoreAlpha)
        return std::nullopt;
      return fmt::format("pausing later, with {:g} times the PFC alpha, since ports pause often",
                         tried_.alpha_factor);
    case Candidate::Lever::ecn:
      tried_.ecn_factor *= candidate.factor;
      if ((pressure.marked > 0 && pressure.marked < kMarksThatMatter && pressure.late <= 1) ||
          tried_.ecn_factor < kLeastEcnFactor || tried_.ecn_factor > kMostEcnFactor)
        return std::nullopt;
      return fmt::format("marking {}, at {:g} times the first ECN thresholds, since {}",
                         candidate.factor < 1 ? "earlier" : "later", tried_.ecn_factor,
                         pressure.sign);
  }
  return std::nullopt;
}

// The step in which a change takes effect is left out, as rates are still finding their level.
void Learner::await_change(Plan& plan) {
  const Time interval = view_.settings().interval;
  if (now_ < tried_at_ + interval / 2) return;
  const Time due = tried_at_ + interval * kRoundsToTakeEffect;
  const auto [there, behind] = progress_;
  if (candidate_.lever == Candidate::Lever::paths ||
      (there > 0 && (behind == 0 || (now_ >= due && there >= behind)))) {
    measure_anew(Phase::trying, 0);
    latest_ = Measurement(view_, tried_at_);
  } else if (now_ >= due + write_allowance(view_.settings())) {
    take_back(why_without_effect(view_), plan);
    begin_next_trial(plan);
  }
}

void Learner::judge_trial(Plan& plan) {
  const std::optional<Judgement> judgement = judge(latest_, *base_);
  if (!judgement) return;
  if (judgement->keeps && candidate_.lever == Candidate::Lever::alpha &&
      now_ <= tried_at_ + kUntilIngressDropsShow)
    return;
  const bool is_measured = latest_.steps() > 1;
  if (const auto change = is_measured ? find_other_hosts(latest_, *base_) : std::nullopt) {
    pins_.forget_weights();
    return abandon_trial("the job has changed: " + *change, plan);
  }
  if (candidate_.lever == Candidate::Lever::paths && is_measured && !pins_.have_flows_moved()) {
    if (latest_.steps() < kStepsOfWatching) return;
    take_back(why_without_effect(view_), plan);
  } else {
    judgement->keeps ? keep(judgement->why, plan) : take_back(judgement->why, plan);
  }
  begin_next_trial(plan);
}

void Learner::keep(const std::string& why, Plan& plan) {
  say(plan, "keep: " + why);
  kept_ = tried_;
  base_ = latest_;
  is_base_rough_ = latest_.error() > kRough;
  is_base_low_ = candidate_.lever == Candidate::Lever::paths && !kept_.dcqcn;
  if (candidate_.lever == Candidate::Lever::paths) return pins_.keep();
  // The lever's other ideas lead away from here, and a factor that paid may pay again.
  std::erase_if(agenda_, [&](const Candidate& other) { return other.lever == candidate_.lever; });
  if (candidate_.lever != Candidate::Lever::dcqcn) agenda_.push_front(candidate_);
}

void Learner::take_back(const std::string& why, Plan& plan) {
  const std::string reason = "take back: " + why;
  say(plan, reason);
  pins_.take_back(reason, plan);
  if (tried_ != kept_) writer_.want(kept_, reason);
}

void Learner::abandon_trial(const std::string& why, Plan& plan) {
  const bool was_on_trial = is_on_trial();
  if (was_on_trial) take_back(why, plan);
  measure_anew(Phase::measuring, was_on_trial ? kStepsToRecover : 1);
}

void Learner::watch_for_change(Plan& plan) {
  if (const auto change = base_ ? find_change(latest_, *base_) : std::nullopt) {
    say(plan, "notice: the job has changed: " + *change);
    pins_.forget_weights();
    return measure_anew(Phase::measuring, 0);
  }
  if (latest_.pressure().is_congested && (was_healthy_ || now_ - rests_since_ > kLongestRest))
    return begin_trials(plan);
  if (!base_) base_ = latest_;
  measure_anew(Phase::resting, 0);
}

}  // namespace weir::sdn
