#pragma once

#include <string>

#include "weir/core/results/result.h"

namespace weir::formats {

// Whether the ranks of any workload follow scripts, so that a run has ranks.csv and a trace.
bool has_scripts(const Scenario& scenario);

// Where each of those ranks' time went, in the mean iteration.
std::string ranks_csv(const Scenario& scenario, const RunResult& result);

}  // namespace weir::formats
