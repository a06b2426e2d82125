// Where the time of a job's ranks went.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "weir/core/workload/script.h"

namespace weir {

// Over the iterations that ended, whose time these add up to. Whenever a rank does not compute, it
// waits for some call, or for the iteration to end.
struct RankTime {
  RankId rank = 0;
  Time compute{};
  std::array<Time, kParallelismNames.size()> exposed{};
  // Waiting for a stage that has not begun to send, or for the pipeline to drain.
  Time bubble{};
};

// The tasks of some ranks, for a trace. Its size is bounded, however long the job is.
struct Timeline {
  struct Span {
    RankId rank;
    StreamId stream;
    uint32_t name;  // in `names`
    Time start;
    Time end;
    Bytes size{};  // of a call; 0 for compute
    Parallelism parallelism = Parallelism::other;
  };

  std::vector<std::string> names;
  std::vector<Span> spans;
  bool is_cut_short = false;
};

}  // namespace weir
