#include "weir/sdn-controller/learning/judge.h"

#include <fmt/format.h>

#include <cmath>

namespace weir::sdn {
namespace {

constexpr size_t kFewestSteps = 3;
constexpr size_t kUsualSteps = 7;
// A job whose iterations last about as long as a step swings widely, and takes more.
constexpr size_t kMostSteps = 40;
constexpr double kPrecise = 0.02;
// SONiC's default is a watermark a minute, and the second is the first that is surely the trial's.
constexpr size_t kMostStepsForWatermark = 1300;
constexpr double kWorthKeeping = 0.015;
constexpr double kNoSlower = -0.01;
// In standard errors: to stop early, and to count at all.
constexpr double kPlain = 3;
constexpr double kSignificant = 2;
constexpr double kMuchWorse = 1.5;
constexpr double kOtherSpeed = 0.15;
constexpr double kOtherHosts = 0.3;

std::string in_words(const Gain& gain) {
  return fmt::format("the job ran {:.1f}% {}, give or take {:.1f}%", 100 * std::abs(gain.share),
                     gain.share < 0 ? "slower" : "faster", 100 * gain.error);
}

}  // namespace

bool is_precise(const Measurement& measurement) {
  return measurement.steps() >= kMostSteps ||
         (measurement.steps() >= kFewestSteps && measurement.error() <= kPrecise);
}

std::optional<Judgement> judge(const Measurement& trial, const Measurement& base) {
  const QueuePressure now = trial.pressure();
  const QueuePressure before = base.pressure();
  if (now.drops_a_second > kMuchWorse * before.drops_a_second)
    return Judgement{false, "switches dropped more packets"};
  if (trial.steps() < kFewestSteps) return std::nullopt;
  if (now.paused > std::max(1.0, kMuchWorse * before.paused))
    return Judgement{false, "ports may have been paused for longer than the objective allows"};

  const Gain gain = trial.gain_over(base);
  const bool is_plain = std::abs(gain.share - kWorthKeeping) > kPlain * gain.error;
  const bool cannot_gain_much = gain.share + kSignificant * gain.error < 2 * kWorthKeeping;
  if (!is_plain && !cannot_gain_much && (trial.steps() < kUsualSteps || !is_precise(trial)))
    return std::nullopt;
  const std::string speed = in_words(gain);
  const bool meets_objective = now.late <= 1 && now.paused <= 1;
  if (meets_objective && before.surely_paused > 1)
    return Judgement{true, "pauses are now within the objective, and " + speed};
  if (gain.share <= std::max(kWorthKeeping, kSignificant * gain.error)) {
    if (meets_objective && before.late > 1 && gain.share - gain.error > kNoSlower)
      return Judgement{true, "delay is now surely within the objective, and " + speed};
    return Judgement{false, gain.share > 0 ? speed + ", which is too little" : speed};
  }
  if (now.late <= 1 || (now.late <= before.late && now.marked <= before.marked))
    return Judgement{true, speed};
  if (now.awaits_watermark && trial.steps() < kMostStepsForWatermark) return std::nullopt;
  return Judgement{false, speed + ", but packets may have waited longer than the objective allows"};
}

std::optional<std::string> find_other_hosts(const Measurement& latest, const Measurement& base) {
  const double shift = latest.shift_from(base);
  if (shift < kOtherHosts) return std::nullopt;
  return fmt::format("{:.0f}% of the traffic goes to other hosts than before",
                     100 * std::min(1.0, shift));
}

std::optional<std::string> find_change(const Measurement& latest, const Measurement& base) {
  if (std::optional<std::string> moved = find_other_hosts(latest, base)) return moved;
  const Gain gain = latest.gain_over(base);
  if (std::abs(gain.share) < std::max(kOtherSpeed, kPlain * gain.error)) return std::nullopt;
  return fmt::format("the hosts receive {:.0f}% {} than before", 100 * std::abs(gain.share),
                     gain.share < 0 ? "less" : "more");
}

}  // namespace weir::sdn
