#include "weir/core/workload/timeline_recorder.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace weir {
namespace {

// As many as have room for a whole iteration, but one for each stage of a long pipeline anyway.
size_t count_tracks(const ScriptPlan& plan) {
  constexpr size_t kMostStages = 16;
  size_t longest = 1;
  for (const IndexedScript& script : plan.scripts) longest = std::max(longest, script.tasks.size());
  const size_t least = std::clamp<size_t>(plan.scripts.size(), 2, kMostStages);
  return std::min(plan.actors.size(), std::clamp(TimelineRecorder::kMostSpans / longest, least,
                                                 TimelineRecorder::kMostRanks));
}

std::set<uint32_t> choose_actors(const ScriptPlan& plan) {
  const size_t wanted = count_tracks(plan);
  std::set<uint32_t> chosen;
  std::vector<uint32_t> firsts;  // of each script
  for (uint32_t actor = 0; actor < plan.actors.size(); ++actor) {
    if (actor == 0 || plan.actors[actor].script != plan.actors[actor - 1].script)
      firsts.push_back(actor);
    if (plan.actors[actor].slowdown > 1 && 4 * chosen.size() < wanted) chosen.insert(actor);
  }
  const size_t scripts = std::min(firsts.size(), wanted - chosen.size());
  for (uint32_t depth = 0; chosen.size() < wanted; ++depth) {
    for (size_t i = 0; i < scripts && chosen.size() < wanted; ++i) {
      const size_t actor = firsts[i * firsts.size() / scripts] + depth;
      chosen.insert(static_cast<uint32_t>(actor % plan.actors.size()));
    }
  }
  return chosen;
}

}  // namespace

TimelineRecorder::TimelineRecorder(const ScriptPlan& plan)
    : plan_(plan), track_of_(plan.actors.size(), kNoTrack) {
  for (const uint32_t actor : choose_actors(plan)) {
    track_of_[actor] = static_cast<uint8_t>(tracks_.size());
    tracks_.push_back({actor});
  }
  spans_in_track_ = kMostSpans / std::max<size_t>(1, tracks_.size());
}

Timeline TimelineRecorder::timeline() const {
  Timeline out;
  std::map<std::string_view, uint32_t> names;
  for (const Track& track : tracks_) {
    out.is_cut_short |= track.is_cut_short;
    const IndexedScript& script = plan_.script_of(track.actor);
    for (const auto& [task, start, end] : track.spans) {
      const IndexedScript::Entry& entry = script.tasks[task];
      const auto [name, is_new] =
          names.try_emplace(plan_.name_of(track.actor, task), static_cast<uint32_t>(names.size()));
      if (is_new) out.names.emplace_back(name->first);
      out.spans.push_back({plan_.actors[track.actor].rank, script.streams[entry.stream].id,
                           name->second, start, end});
      if (entry.slot == kNoCall) continue;
      const ScriptPlan::Call& call = plan_.calls[script.calls[entry.slot].call];
      out.spans.back().size = call.size;
      out.spans.back().parallelism = call.parallelism;
    }
  }
  std::ranges::stable_sort(
      out.spans, {}, [](const Timeline::Span& span) { return std::tuple(span.rank, span.start); });
  return out;
}

}  // namespace weir
