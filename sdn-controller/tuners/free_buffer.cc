#include "weir/sdn-controller/tuners/free_buffer.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/sdn-controller/guards/change_in_words.h"
#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {
constexpr double kWorthAWrite = 0.1;
}

void FreeBufferTuner::propose(const Telemetry& telemetry, Plan& plan) {
  for (const QueueSample& queue : telemetry.queues) {
    if (!view_.class_of(queue).reacts_to_marks() || !queue.knows(needs::kRoomInPool)) continue;
    const Bytes free = view_.pool(queue.port).scaled(1 - queue.pool_used);
    const Bytes pause_point =
        view_.pfc_of(queue).threshold.value_or(free.scaled(queue.thresholds.pfc_alpha));
    Thresholds next = queue.thresholds;
    next.kmax = std::clamp(pause_point / 2, view_.largest_frame(), view_.pool(queue.port));
    next.kmin = next.kmax / 4;
    if (std::abs(queue.thresholds.kmax.over(next.kmax) - 1) < kWorthAWrite) continue;
    plan.thresholds.push_back(
        {queue, next,
         fmt::format("follow the pool: with {} free, an ingress pauses at {}, so {}",
                     approximately(free), approximately(pause_point),
                     change_in_words(queue.thresholds, next))});
  }
}

}  // namespace weir::sdn
