#include "weir/sdn-controller/tuners/adaptive.h"

#include <fmt/format.h>

#include <set>

namespace weir::sdn {
namespace {

constexpr Time kLowestKmax = 4_us;  // of the link's time; below it, passing bursts are marked
constexpr double kLoosening = 1.25;
constexpr double kHighestAlpha = 2;
constexpr double kPoolHasRoom = 0.5;
constexpr double kPoolIsFull = 0.8;

}  // namespace

Objective AdaptiveTuner::objective_of(const QueueSample& sample) const {
  return policy_.classes[sample.traffic_class].objective.value_or(Objective{});
}

bool AdaptiveTuner::pauses_too_much(const QueueSample& sample) const {
  return sample.pausing.over(policy_.controller.interval) > objective_of(sample).pause_share;
}

std::vector<Decision> AdaptiveTuner::decide(const Telemetry& telemetry) {
  const auto switch_and_class = [&](const QueueSample& sample) {
    return std::pair(topology_.port(sample.port).node, sample.traffic_class);
  };
  std::set<std::pair<NodeId, ClassId>> pausing;
  for (const QueueSample& sample : telemetry.queues) {
    if (pauses_too_much(sample)) pausing.insert(switch_and_class(sample));
  }

  std::vector<Decision> decisions;
  const Time takes_effect = telemetry.at + policy_.controller.delay;
  for (const QueueSample& sample : telemetry.queues) {
    Time& settled_at = settled_at_[{sample.port, sample.traffic_class}];
    if (telemetry.at < settled_at) continue;
    Thresholds next = sample.thresholds;
    const auto ecn = tune_ecn(sample, pausing.contains(switch_and_class(sample)), next);
    const auto pfc = tune_pfc(sample, next);
    if (next == sample.thresholds) continue;
    decisions.push_back({takes_effect, sample.port, sample.traffic_class, sample.thresholds, next,
                         ecn.value_or("") + (ecn && pfc ? "; " : "") + pfc.value_or("")});
    // The next sample worth acting on is the first that lies wholly after the change.
    settled_at = takes_effect + policy_.controller.interval;
  }
  return decisions;
}

std::optional<std::string> AdaptiveTuner::tune_ecn(const QueueSample& sample,
                                                   bool switch_pauses_too_much,
                                                   Thresholds& thresholds) const {
  const TrafficClass& traffic_class = policy_.classes[sample.traffic_class];
  if (!traffic_class.marks || traffic_class.cc == RateControl::none) return std::nullopt;
  const Rate rate = topology_.port(sample.port).link.rate;
  const Time bound = objective_of(sample).queue_delay_p99;
  const Time delay = time_to_send(sample.watermark, rate);
  const auto scale = [&](double factor) {
    thresholds.kmin = thresholds.kmin.scaled(factor);
    thresholds.kmax = thresholds.kmax.scaled(factor);
  };

  const bool feeds_pauses = switch_pauses_too_much && sample.watermark > thresholds.kmin / 2;
  if (delay > bound || feeds_pauses) {
    // A queue that has already drained by half needs no more marks.
    if (sample.depth < sample.watermark / 2) return std::nullopt;
    if (thresholds.kmax / 2 < bytes_sent_in(kLowestKmax, rate)) return std::nullopt;
    scale(0.5);
    if (delay <= bound) return "mark earlier: this queue makes its switch pause too much";
    return fmt::format("mark earlier: the queue reached {}, over the bound of {}",
                       approximately(delay), approximately(bound));
  }
  if (sample.marks > 0 && delay < bound / 2 && !switch_pauses_too_much &&
      thresholds.kmin.scaled(kLoosening) <= bytes_sent_in(bound / 2, rate) &&
      thresholds.kmax.scaled(kLoosening) <= bytes_sent_in(bound * 2, rate)) {
    scale(kLoosening);
    return fmt::format("mark later: {} marks while the queue reached only {} of the {} allowed",
                       sample.marks, approximately(delay), approximately(bound));
  }
  return std::nullopt;
}

std::optional<std::string> AdaptiveTuner::tune_pfc(const QueueSample& sample,
                                                   Thresholds& thresholds) const {
  const PfcSettings& initial =
      policy_.classes[sample.traffic_class].tuning_at(topology_.port(sample.port).link.rate).pfc;
  if (initial.threshold) return std::nullopt;
  if (pauses_too_much(sample) && sample.pool_used < kPoolHasRoom &&
      thresholds.pfc_alpha * 2 <= kHighestAlpha) {
    thresholds.pfc_alpha *= 2;
    return fmt::format(
        "pause later: the peer was paused {:.0f}% of the time with the pool {:.0f}% full",
        100 * sample.pausing.over(policy_.controller.interval), 100 * sample.pool_used);
  }
  if (sample.pool_used > kPoolIsFull && thresholds.pfc_alpha / 2 >= initial.alpha) {
    thresholds.pfc_alpha /= 2;
    return fmt::format("pause earlier: the pool is {:.0f}% full", 100 * sample.pool_used);
  }
  return std::nullopt;
}

}  // namespace weir::sdn
