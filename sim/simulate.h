#pragma once

#include "weir/core/engine/native_engine.h"
#include "weir/core/results/progress.h"
#include "weir/core/results/result.h"

namespace weir::sim {

struct Simulation {
  RunResult result;
  unsigned threads_used = 1;
  uint64_t turns_of_other_threads = 0;
};

// Runs a scenario on the native engine. The result does not depend on the threads. Throws
// InputError for a transport that only ns-3 has.
Simulation simulate_natively(const Scenario& scenario, Threads threads = {},
                             const ProgressListener& on_progress = {});

}  // namespace weir::sim
