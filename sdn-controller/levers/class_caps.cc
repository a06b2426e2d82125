#include "weir/sdn-controller/levers/class_caps.h"

#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

constexpr double kLateAllowed = 0.01;
constexpr double kLeastShare = 0.1;
// A class that fills more of the link than this queues behind itself.
constexpr double kVictimsLoad = 0.5;
constexpr double kTightening = 0.6;
constexpr double kLoosening = 1.15;
constexpr int kCalmRounds = 8;

}  // namespace

bool ClassCaps::is_harmed_by(const QueueSample& victim, const QueueSample& other) const {
  const TrafficClass& own = view_.class_of(victim);
  const TrafficClass& bulk = view_.class_of(other);
  const bool goes_first = own.strict && (!bulk.strict || own.priority > bulk.priority);
  const bool is_more_urgent = std::pair(own.bounds().queue_delay_p99, bulk.priority) <
                              std::pair(bulk.bounds().queue_delay_p99, own.priority);
  return is_more_urgent && !goes_first && victim.knows(needs::kVictimOfAClass) &&
         victim.paused == Time() && view_.utilisation(victim) < kVictimsLoad &&
         view_.utilisation(other) > kLeastShare;
}

void ClassCaps::observe(const Telemetry& telemetry) {
  if (view_.policy().class_count() == 1) return;
  const Time round = view_.settings().interval + view_.settings().delay;
  std::multimap<PortId, const QueueSample*> late;
  for (const QueueSample& queue : telemetry.queues) {
    if (queue.knows(needs::kLateShare) && queue.late_share() > kLateAllowed)
      late.emplace(queue.port, &queue);
  }
  for (const QueueSample& other : telemetry.queues) {
    for (auto [victim, end] = late.equal_range(other.port); victim != end; ++victim) {
      if (!is_harmed_by(*victim->second, other)) continue;
      Cap& cap = caps_[{other.port, other.traffic_class}];
      if (telemetry.at >= cap.tightened_at + round || cap.share == 1) {
        cap.share =
            std::max(kLeastShare, kTightening * std::min(cap.share, view_.utilisation(other)));
        cap.tightened_at = telemetry.at;
      }
      cap.protects = victim->second->traffic_class;
      cap.loosens_at = telemetry.at + round * kCalmRounds;
    }
  }
  for (auto& [queue, cap] : caps_) {
    if (telemetry.at < cap.loosens_at) continue;
    cap.share *= kLoosening;
    cap.loosens_at = telemetry.at + round;
  }
  std::erase_if(caps_, [](const auto& cap) { return cap.second.share >= 1; });
}

}  // namespace weir::sdn
