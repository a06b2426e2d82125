#pragma once

#include "weir/core/run/fast_mode.h"
#include "weir/sim/simulate.h"

namespace weir::sim {

// The run alone. A fast one may begin a second time.
Simulation run_natively(const Scenario& scenario, Threads threads,
                        const ProgressListener& on_progress, FastStart start = {});

}  // namespace weir::sim
