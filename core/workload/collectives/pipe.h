#pragma once

#include <optional>

#include "weir/core/workload/collectives/method.h"
#include "weir/core/workload/graph.h"

namespace weir {

// How slices go through a pipe.
struct PipeSettings {
  uint32_t slices_in_window;
  double wire_ratio = 1;
  std::optional<Stage> stage{};  // its rate is of the data, before `wire_ratio`
};

// What one call sends in one direction of one channel between two ranks. Its steps have a run for
// each slice.
class Pipe {
 public:
  enum class Kind : uint8_t {
    ideal,          // each slice is split over the queue pairs
    proxied,        // the slices take the queue pairs in turn
    shared_memory,  // the sender sees the receiver's buffer, and needs no grant
  };

  // `member` is the sender's place in a ring. Nothing is sent before `launched`.
  Pipe(WorkloadGraph& graph, Kind kind, const Lanes& lanes, SeriesSpec series, uint32_t member,
       uint32_t slices_in_window, StepId launched);

  // The slices are there to send as `data` runs.
  void feed(StepId data, Pace pace = {});
  // The receiver has no room before `ready`, and from then on a window's. Call it once, after
  // whatever is fed from this pipe, which is then served before the next grant.
  void open_window(StepId ready);
  // Nor has it room for a slice until `passed_on` is done with the one a window earlier.
  void hold_back(StepId passed_on);

  // A run of this is done when a slice has arrived.
  StepId arrived() const { return arrived_; }
  // And one of this when the sender has room for what follows that slice.
  StepId passed_on() const { return passed_on_; }

 private:
  WorkloadGraph* graph_;
  uint32_t slices_in_window_;
  StepId admission_;  // what waits for room: the grants, or without any the writes
  StepId first_write_ = kNoStep;
  uint32_t writes_ = 1;
  StepId arrived_;
  StepId passed_on_;
};

}  // namespace weir
