#pragma once

#include <utility>
#include <vector>

#include "weir/core/fluid/fluid_link.h"
#include "weir/core/fluid/wire_sizes.h"

namespace weir {

// Adds fluid to the counters of the ports that it crosses, as the packets that it stands for. So
// results and the controller read the same counters, however the data travels.
class FluidCounters {
 public:
  explicit FluidCounters(const WireSizes& sizes) : sizes_(sizes) {}

  // It shows after flush(), if not before.
  void note_carried(FluidLane& lane, double fluid, Time waited = {}) {
    if (waited != lane.uncounted_wait) change_wait(lane, waited);
    lane.uncounted += fluid;
    if (!std::exchange(lane.has_uncounted, true)) uncounted_.push_back(&lane);
  }
  void flush();
  void note_backlog(FluidLane& lane) const;
  static void count_pause_frame(const FluidLane& lane);
  // Of a lane that is paused, or has been until now.
  static void count_pause(Time now, FluidLane& lane);

 private:
  void change_wait(FluidLane& lane, Time waited) const;
  void count_carried(FluidLane& lane) const;

  const WireSizes& sizes_;
  std::vector<FluidLane*> uncounted_;
};

}  // namespace weir
