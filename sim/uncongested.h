#pragma once

#include "weir/sim/simulate.h"

namespace weir::sim {

// Finds what an iteration of each training job would take alone, on switches that never queue and
// links that never fail. Where the run shows any sign of congestion, that takes a fast run of each.
void add_uncongested_iterations(const Scenario& scenario, RunResult& result, Threads threads = {},
                                const ProgressListener& on_progress = {});

}  // namespace weir::sim
