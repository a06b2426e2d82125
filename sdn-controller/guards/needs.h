// What each rule must know of a sample. Without it the rule changes nothing, raises no alarm and
// clears none. A rule that acts on a count above 0 needs no entry, since a missing count is not
// above 0; these are the rules that would act on its being small. docs/reference/daemon.md lists
// them.
#pragma once

#include "weir/core/telemetry/fabric_view.h"

namespace weir::sdn::needs {

inline constexpr Figures kAnyChangeOfThresholds{Figure::thresholds};
inline constexpr Figures kLateShare{Figure::packets, Figure::waited_over};

// Tuners.
inline constexpr Figures kAdaptiveEcn{Figure::watermark,   Figure::sent,  Figure::packets,
                                      Figure::waited_over, Figure::marks, Figure::thresholds};
inline constexpr Figures kLateShareByMarks{Figure::packets, Figure::marks, Figure::thresholds};
inline constexpr Figures kPauseCredit{Figure::pausing};
inline constexpr Figures kRoomInPool{Figure::pool_used};
inline constexpr Figures kStepUp{Figure::pause_frames, Figure::drops};

// Levers.
inline constexpr Figures kLoad{Figure::sent};
inline constexpr Figures kLongAtFirstSight{Figure::backlogged};
inline constexpr Figures kPace{Figure::rate};
inline constexpr Figures kChangeOfLimit{Figure::rate, Figure::limit};
inline constexpr Figures kVictimOfAClass{Figure::sent, Figure::paused};

// Guards and alarms.
inline constexpr Figures kTrialOfAChange{Figure::watermark,   Figure::sent,   Figure::packets,
                                         Figure::waited_over, Figure::marks,  Figure::drops,
                                         Figure::paused,      Figure::pausing};
inline constexpr Figures kNoMarks{Figure::depth, Figure::packets, Figure::marks,
                                  Figure::thresholds};
inline constexpr Figures kPausesByAHost{Figure::paused, Figure::watchdog};
inline constexpr Figures kDeadlock{Figure::depth, Figure::watermark, Figure::paused,
                                   Figure::pausing, Figure::watchdog};

// The largest share of its span for which the queue can have been paused. If it does not say, that
// is all the time in which it did not send.
inline double most_paused_share(const FabricView& view, const QueueSample& queue) {
  if (queue.knows({Figure::paused})) return queue.paused_share();
  return queue.knows(kLoad) ? 1 - view.utilisation(queue) : 1;
}

}  // namespace weir::sdn::needs
