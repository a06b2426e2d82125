#pragma once

#include <string>

#include "weir/core/run/run.h"

namespace weir::sim {

// Runs a scenario through ns-3, and leaves ns-3 ready for another.
RunResult simulate(const Scenario& scenario, const ProgressListener& on_progress = {});

std::string ns3_version();

}  // namespace weir::sim
