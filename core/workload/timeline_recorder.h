#pragma once

#include <vector>

#include "weir/core/workload/rank_time.h"
#include "weir/core/workload/script_plan.h"

namespace weir {

// Keeps the first tasks of some ranks: all of a small job's, or else its stragglers and the first
// few of each script. Each has an equal share of the spans, so no host depends on another.
class TimelineRecorder {
 public:
  static constexpr size_t kMostSpans = 200'000;
  static constexpr size_t kMostRanks = 64;

  explicit TimelineRecorder(const ScriptPlan& plan);

  void record(uint32_t actor, uint32_t task, Time start, Time end) {
    if (track_of_[actor] == kNoTrack) return;
    Track& track = tracks_[track_of_[actor]];
    track.is_cut_short = track.spans.size() == spans_in_track_;
    if (!track.is_cut_short) track.spans.push_back({task, start, end});
  }
  // Rank by rank, and in the order in which they started.
  Timeline timeline() const;

 private:
  static constexpr uint8_t kNoTrack = UINT8_MAX;

  struct Span {
    uint32_t task;
    Time start;
    Time end;
  };
  struct alignas(64) Track {
    uint32_t actor;
    bool is_cut_short = false;
    std::vector<Span> spans{};
  };

  const ScriptPlan& plan_;
  std::vector<uint8_t> track_of_;  // by actor
  std::vector<Track> tracks_;
  size_t spans_in_track_;
};

}  // namespace weir
