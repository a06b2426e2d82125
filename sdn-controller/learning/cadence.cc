#include "weir/sdn-controller/learning/cadence.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace weir::sdn {
namespace {

// A little under 100 ms, since a daemon's rounds are not evenly apart.
constexpr Time kShortestTick = 90_ms;
// Of the traffic, for which the last known rates may stand in.
constexpr double kMostGuessed = 0.1;
// Of the recent peak.
constexpr double kSilence = 0.1;
constexpr int kTicksOfSilence = 2;
constexpr Time kPeakHalfLife = 30_s;
// Traffic is steady again once it has gone on for so many of its last silences, and cycles.
constexpr int64_t kSilencesUntilSteady = 20;
constexpr int64_t kCyclesUntilSteady = 3;
constexpr Time kLongestBurst = 30_s;

}  // namespace

std::optional<double> Cadence::delivered(const Telemetry& telemetry, Time length) {
  std::vector<double> rates(last_rates_.size());
  for (const QueueSample& queue : telemetry.queues) {
    if (!view_.faces_host(queue.port)) continue;
    // A span that is longer than the round makes up for rounds that were guessed or left out.
    rates[view_.owner(queue.port)] +=
        queue.knows({Figure::sent}) ? queue.sent.over(1_B) / std::max(length, queue.span).over(1_s)
                                    : NAN;
  }
  for (const NodeId node : telemetry.silent) rates[node] = NAN;
  double guessed = 0;
  bool is_whole = true;
  for (size_t node = 0; node < rates.size(); ++node) {
    if (std::isnan(rates[node])) {
      guessed += last_rates_[node];
      is_whole = false;
    } else {
      last_rates_[node] = rates[node];
    }
  }
  const double all = std::accumulate(last_rates_.begin(), last_rates_.end(), 0.0);
  if (!is_whole && guessed >= kMostGuessed * all) return std::nullopt;
  return all * length.over(1_s);
}

Cadence::Round Cadence::follow(const Telemetry& telemetry) {
  const Time length = telemetry.at - std::exchange(last_round_, telemetry.at);
  const std::optional<double> bytes = length > Time() ? delivered(telemetry, length) : std::nullopt;
  if (!bytes) return {};
  Round round{length, *bytes};
  tick_bytes_ += *bytes;
  if ((tick_length_ += length) >= kShortestTick) end_tick(telemetry.at, round);
  return round;
}

void Cadence::end_tick(Time now, Round& round) {
  const Time length = std::exchange(tick_length_, Time());
  const double rate = std::exchange(tick_bytes_, 0) / length.over(1_s);
  peak_rate_ = std::max(rate, peak_rate_ * std::exp2(-length.over(kPeakHalfLife)));
  if (rate <= kSilence * peak_rate_) {
    quiet_ticks_ = std::min<int>(quiet_ticks_ + 1, INT16_MAX);
    // A shorter one is only a swing of the running total.
    round.ends_step = quiet_ticks_ < kTicksOfSilence && !fell_silent_at_;
    if (quiet_ticks_ != kTicksOfSilence) return;
    round.ends_step = true;
    round.is_new_rhythm = !fell_silent_at_;
    last_cycle_ = now - fell_silent_at_.value_or(now);
    fell_silent_at_ = now;
    return;
  }
  if (std::exchange(quiet_ticks_, 0) >= kTicksOfSilence) busy_since_ = now;
  if (fell_silent_at_) {
    const Time silence = std::min(kLongestBurst, busy_since_ - *fell_silent_at_);
    if (now - busy_since_ > std::max(std::min(kLongestBurst, silence * kSilencesUntilSteady),
                                     std::min(kLongestBurst, last_cycle_) * kCyclesUntilSteady))
      fell_silent_at_.reset();
  }
  round.ends_step = !fell_silent_at_;
}

}  // namespace weir::sdn
