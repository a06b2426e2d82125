#pragma once

#include <atomic>
#include <functional>

#include "weir/core/units.h"

namespace weir {

struct Progress {
  Time now;
  double share_done;                 // of the work, or of the time until the stop
  bool is_uncongested_twin = false;  // a second run, which finds what congestion cost the first
  bool knows_share = true;           // which it cannot, of real programs
};

// To listen changes no result.
struct ProgressListener {
  // Returns whether the run is to go on. If not, it ends there with a partial result.
  std::function<bool(const Progress&)> hear{};
  // Whoever has a wall clock sets this, from any thread, to hear at the next point at which no node
  // runs. Without it the listener hears by virtual time, and so more rarely as a run goes on.
  std::atomic<bool>* is_due = nullptr;
};

}  // namespace weir
