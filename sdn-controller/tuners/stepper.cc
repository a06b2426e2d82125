#include "weir/sdn-controller/tuners/stepper.h"

#include <fmt/format.h>

#include <utility>

#include "weir/sdn-controller/guards/change_in_words.h"
#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

constexpr int kCoarseStep = 10;
constexpr int kFineStep = 5;
constexpr int kWholeQueue = 100;
// In rounds of sample and change.
constexpr int kWaitAfterUp = 1;
constexpr int kWaitAfterDown = 3;

}  // namespace

// What one ingress holds when it starts to pause, in an otherwise empty switch.
Bytes StepperTuner::capacity(const QueueSample& queue) const {
  const PfcSettings& pfc = view_.pfc_of(queue);
  return pfc.threshold.value_or(view_.pool(queue.port).scaled(pfc.alpha / (1 + pfc.alpha)));
}

void StepperTuner::step(const Telemetry& telemetry, ClassId id) {
  Profile& profile = profiles_[id];
  if (telemetry.at < profile.next_step) return;
  uint64_t marks = 0;
  uint64_t pauses_and_drops = 0;
  bool has_counted_all = true;
  for (const QueueSample& queue : telemetry.queues) {
    if (queue.traffic_class != id) continue;
    marks += queue.marks;
    pauses_and_drops += queue.pause_frames + queue.drops;
    has_counted_all &= queue.knows(needs::kStepUp);
  }
  if (pauses_and_drops == 0 && (marks == 0 || !has_counted_all)) return;
  const int direction = pauses_and_drops > 0 ? -1 : 1;
  profile.has_turned |= std::exchange(profile.last_direction, direction) == -direction;
  const int points = profile.has_turned ? kFineStep : kCoarseStep;
  profile.shift = std::clamp(profile.shift + direction * points, -kWholeQueue, kWholeQueue);
  profile.reason = direction < 0
                       ? fmt::format("{} points down: the fabric had {} pauses and drops", points,
                                     pauses_and_drops)
                       : fmt::format("{} points up: the fabric had {} marks, and no pause or drop",
                                     points, marks);
  const Time round = view_.settings().delay + view_.settings().interval;
  profile.next_step = telemetry.at + round * (direction < 0 ? kWaitAfterDown : kWaitAfterUp);
}

void StepperTuner::propose(const Telemetry& telemetry, Plan& plan) {
  for (ClassId id = 0; id < view_.policy().class_count(); ++id) step(telemetry, id);
  for (const QueueSample& queue : telemetry.queues) {
    const Profile& profile = profiles_[queue.traffic_class];
    if (profile.reason.empty() || !view_.class_of(queue).reacts_to_marks()) continue;
    const Thresholds start = view_.initial_thresholds(queue.port, queue.traffic_class);
    // The window keeps its width, and stays inside the queue if it began there.
    const Bytes shift = std::clamp(capacity(queue) * profile.shift / kWholeQueue,
                                   std::min(0_B, view_.largest_frame() - start.kmin),
                                   std::max(0_B, capacity(queue) - start.kmax));
    Thresholds next = queue.thresholds;
    next.kmin = start.kmin + shift;
    next.kmax = start.kmax + shift;
    if (next != queue.thresholds)
      plan.thresholds.push_back(
          {queue, next, profile.reason + ", so " + change_in_words(queue.thresholds, next)});
  }
}

}  // namespace weir::sdn
