#include "weir/sdn-controller/tuners/adaptive.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "weir/sdn-controller/guards/change_in_words.h"
#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

struct Ramp {
  double kmin;  // over Kmax
  double pmax;
  std::string_view suits;
};
// Marks by chance fall unevenly on steady flows, and DCQCN is slow to even them out.
constexpr Ramp kStep{1, 1, "steady flows"};
// But a step cuts two flows alike, and so never evens them out. A ramp marks the faster one more.
constexpr Ramp kPairRamp{0.25, 0.02, "two steady flows"};
// A light early mark slows a long flow before the short ones queue behind it.
constexpr Ramp kLongRamp{0.25, 0.05, "flows that come and go"};

constexpr double kChurning = 0.1;
constexpr double kFlowsMemory = 20;  // in samples
constexpr int kFramesOfAFlow = 5;

// A new flow starts at line rate, and overshoots before any controller can react. So Kmax stays
// under these shares of the bound where flows come and go, and where the next job's may come from
// any host.
constexpr double kCeilingWithChurn = 0.5;
constexpr double kCeilingBetweenSwitches = 0.5625;

constexpr double kHeldBack = 0.05;
constexpr double kHighestAlpha = 2;
constexpr double kPoolHasRoom = 0.5;
constexpr double kPoolIsFull = 0.8;
constexpr double kPauseSamplesSaved = 5;
constexpr double kCeilingRecovery = 1.05;

// A new Kmax, and what it was chosen from.
struct KmaxChoice {
  const QueueSample& sample;
  const WaitModel& waits;
  Time delay_bound;
  double depth;  // as a share of that bound
};

// "201 of 223 packets waited over 100 us"
std::string late_in_words(const KmaxChoice& choice) {
  const uint64_t late = choice.sample.waited_over[kEdgeOfBound];
  const uint64_t all = choice.sample.packets;
  return fmt::format("{} {} packet{} waited over {}",
                     late == 0                ? "none of"
                     : late == all && all > 1 ? "all"
                                              : fmt::format("{} of", late),
                     all, all == 1 ? "" : "s", approximately(choice.delay_bound));
}

// The last sample may be clean, and the cause then lies in earlier ones or in Kmax itself.
std::string why_earlier(const KmaxChoice& choice, double ceiling, Time drain_time) {
  if (choice.sample.waited_over[kEdgeOfBound] > 0) return late_in_words(choice);
  const std::string bound = approximately(choice.delay_bound);
  if (choice.depth >= ceiling) {
    return fmt::format(
        "a queue at Kmax takes {} to drain, which {} the bound of {}", approximately(drain_time),
        drain_time > choice.delay_bound ? "is over" : "leaves new flows too little of", bound);
  }
  return fmt::format(
      "recent waits show that a deeper queue makes {:.1f}% of packets wait over {}, where {:.1f}% "
      "may",
      100 * choice.waits.late_share_at(choice.depth + WaitModel::kLevelWidth), bound,
      100 * choice.waits.allowance());
}

std::string why_later(const KmaxChoice& choice) {
  if (choice.waits.late_share_at(choice.depth) > choice.waits.allowance())
    return "packets have been late, but Kmax is under the least that this tuner sets";
  if (choice.sample.marks == 0 || choice.sample.waited_over[kEdgeOfBound] > 0) {
    return fmt::format("recent waits leave room for a deeper queue within the bound of {}",
                       approximately(choice.delay_bound));
  }
  return fmt::format("marks slowed the senders though {}", late_in_words(choice));
}

}  // namespace

void AdaptiveTuner::count_flows(const Telemetry& telemetry) {
  for (const FlowSample& flow : telemetry.flows) {
    if (flow.knows(needs::kLoad) && flow.sent < view_.largest_frame() * kFramesOfAFlow) continue;
    auto& [is_known, last_seen] = known_flows_[flow.id];
    last_seen = telemetry.at;
    const bool is_new = !std::exchange(is_known, true);
    for (const PortId port : flow.path) {
      Queue& queue = queues_[view_.index(port, flow.traffic_class)];
      if (std::exchange(queue.counted_at, telemetry.at) != telemetry.at) queue.flows = 0;
      ++queue.flows;
      if (is_new) queue.new_flow_at = telemetry.at;
    }
  }
  known_flows_.forget_old(telemetry.at);
}

void AdaptiveTuner::propose(const Telemetry& telemetry, Plan& plan) {
  now_ = telemetry.at;
  count_flows(telemetry);
  switches_.clear();
  for (const QueueSample& sample : telemetry.queues) {
    if (needs::most_paused_share(view_, sample) > kHeldBack && view_.faces_host(sample.port))
      switch_of(sample).held_by_host = true;
    if (!sample.knows(needs::kPauseCredit)) switch_of(sample).has_unknown_pauses = true;
  }
  // Pauses come first, since those that alpha cannot mend bear on the switch's other ports.
  std::map<const QueueSample*, std::pair<double, std::string>> alphas;
  for (const QueueSample& sample : telemetry.queues) {
    Thresholds next = sample.thresholds;
    if (std::string reason = tune_pfc(sample, next); !reason.empty())
      alphas[&sample] = {next.pfc_alpha, std::move(reason)};
  }
  for (const QueueSample& sample : telemetry.queues) {
    Thresholds next = sample.thresholds;
    std::string reason = tune_ecn(sample, next);
    if (const auto alpha = alphas.find(&sample); alpha != alphas.end()) {
      next.pfc_alpha = alpha->second.first;
      reason += (reason.empty() ? "" : "; ") + alpha->second.second;
    }
    if (!reason.empty()) plan.thresholds.push_back({sample, next, std::move(reason)});
  }
}

std::string AdaptiveTuner::tune_pfc(const QueueSample& sample, Thresholds& thresholds) {
  const double allowed = view_.class_of(sample).bounds().pause_share;
  double& credit = queues_[view_.index(sample)].pause_credit;
  if (sample.knows(needs::kPauseCredit)) {
    credit = std::clamp(credit + allowed / 2 - sample.pausing_share(), -1.0,
                        allowed * kPauseSamplesSaved);
  }
  if (!sample.knows(needs::kAnyChangeOfThresholds)) return {};
  const bool pauses_too_much = sample.pausing_share() > allowed / 2 && credit < 0;
  if (!pauses_too_much && sample.pool_used <= kPoolIsFull) return {};

  const PfcSettings& policy = view_.pfc_of(sample);
  const double exponent = std::log2(thresholds.pfc_alpha);
  if (sample.pool_used > kPoolIsFull && !policy.threshold &&
      std::exp2(std::ceil(exponent) - 1) >= policy.alpha) {
    thresholds.pfc_alpha = std::exp2(std::ceil(exponent) - 1);
    return fmt::format("pause earlier: the pool is {:.0f}% full, so {}", 100 * sample.pool_used,
                       change_in_words(sample.thresholds, thresholds));
  }
  // Behind a slow host more buffer would only fill, and earlier marks would blame the wrong flows.
  if (!pauses_too_much || switch_of(sample).held_by_host) return {};
  if (policy.threshold || sample.pool_used >= kPoolHasRoom ||
      thresholds.pfc_alpha >= kHighestAlpha) {
    switch_of(sample).must_mark_earlier = true;
    return {};
  }
  if (!sample.knows(needs::kRoomInPool)) return {};
  thresholds.pfc_alpha = std::exp2(std::floor(exponent) + 1);
  return fmt::format(
      "pause later: the peer was paused {:.1f}% of the time, with the pool {:.0f}% full, so {}",
      100 * sample.pausing_share(), 100 * sample.pool_used,
      change_in_words(sample.thresholds, thresholds));
}

void AdaptiveTuner::learn(const QueueSample& sample, Queue& queue, Bytes bound) {
  const Bytes kmax =
      std::exchange(queue.sampled_kmax, sample.thresholds.kmax).value_or(sample.thresholds.kmax);
  queue.waits.learn(sample, kmax.over(bound), sample.watermark.over(bound),
                    view_.utilisation(sample));
  queue.churn += ((queue.new_flow_at == now_ ? 1 : 0) - queue.churn) / kFlowsMemory;

  if (sample.marks > 0 && queue.counted_at == now_) queue.marking_flows = queue.flows;

  const bool feeds_pauses = !switches_.empty() && switch_of(sample).must_mark_earlier &&
                            sample.watermark > view_.largest_frame() * kFramesOfAFlow;
  if (!feeds_pauses && !switches_.empty() && switch_of(sample).has_unknown_pauses) return;
  queue.pause_ceiling = feeds_pauses
                            ? std::max(WaitModel::kLevelWidth,
                                       std::min(queue.pause_ceiling,
                                                std::min(kmax, sample.watermark).over(bound) / 2))
                            : std::min(1.0, queue.pause_ceiling * kCeilingRecovery);
}

std::string AdaptiveTuner::tune_ecn(const QueueSample& sample, Thresholds& thresholds) {
  const TrafficClass& traffic_class = view_.class_of(sample);
  // A queue that its peer holds back is long through no fault of its thresholds.
  if (!traffic_class.reacts_to_marks() || needs::most_paused_share(view_, sample) > kHeldBack)
    return {};
  const Bytes bound =
      std::max(1_B, bytes_sent_in(traffic_class.bounds().queue_delay_p99, view_.rate(sample.port)));
  Queue& queue = queues_[view_.index(sample)];
  if (!sample.knows(needs::kAdaptiveEcn)) {
    queue.sampled_kmax.reset();
    return {};
  }
  learn(sample, queue, bound);
  if (!queue.waits.is_engaged() && queue.pause_ceiling == 1) return {};

  const bool churns = queue.churn > kChurning;
  const double ceiling = churns                          ? kCeilingWithChurn
                         : view_.faces_host(sample.port) ? 1
                                                         : kCeilingBetweenSwitches;
  const double depth =
      std::min(queue.waits.deepest_within(ceiling),
               std::ceil(queue.pause_ceiling / WaitModel::kLevelWidth) * WaitModel::kLevelWidth);
  const Ramp& ramp = churns ? kLongRamp : queue.marking_flows == 2 ? kPairRamp : kStep;
  const Thresholds before = thresholds;
  thresholds.kmax =
      std::clamp(bound.scaled(depth), view_.largest_frame(), view_.pool(sample.port) / 2);
  thresholds.kmin = thresholds.kmax.scaled(ramp.kmin);
  thresholds.pmax = ramp.pmax;
  if (thresholds == before) return {};
  const std::string change = change_in_words(before, thresholds);
  if (thresholds.kmax == before.kmax)
    return fmt::format("reshape: the queue carries {}, so {}", ramp.suits, change);

  const KmaxChoice choice{sample, queue.waits, traffic_class.bounds().queue_delay_p99, depth};
  if (thresholds.kmax > before.kmax)
    return fmt::format("mark later: {}, so {}", why_later(choice), change);
  const std::string why =
      depth < queue.waits.deepest_within(ceiling)
          ? "this queue makes its switch pause too much, and alpha cannot rise"
      : thresholds.kmax < bound.scaled(depth)
          ? "the queue could take over half of the pool before it marks every packet"
          : why_earlier(choice, ceiling, time_to_send(before.kmax, view_.rate(sample.port)));
  return fmt::format("mark earlier: {}, so {}", why, change);
}

}  // namespace weir::sdn
