// What each rank of a job does in one iteration, as a framework gives it to the GPU's streams.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// What a call is for. Results count exposed communication by it.
enum class Parallelism : uint8_t { tensor, data, expert, pipeline, other };
inline constexpr std::array<std::string_view, 5> kParallelismNames{"tensor", "data", "expert",
                                                                   "pipeline", "other"};

using CallId = uint32_t;
using StreamId = uint32_t;
inline constexpr CallId kNoCall = UINT32_MAX;
// The GPU's compute is on this one, and on any other it is a mere delay. While it has nothing to
// run, its rank counts as waiting.
inline constexpr StreamId kComputeStream = 0;

// A stretch of compute, or a rank's part in a call. A stream runs its tasks one at a time, in
// the script's order. The n-th time that a rank makes a call meets the n-th time of its peers.
struct Task {
  StreamId stream = kComputeStream;
  CallId call = kNoCall;
  Time compute{};                 // if it is no call
  uint32_t label = 0;             // in its script's `labels`
  std::vector<uint32_t> after{};  // earlier tasks on other streams, by their place in the script
};

// Ranks that all do the same, such as those of one stage of a pipeline.
struct Script {
  std::vector<RankId> ranks;
  std::vector<Task> tasks{};
  std::vector<std::string> labels{""};  // what a trace calls the tasks; empty: by their kind
};

}  // namespace weir
