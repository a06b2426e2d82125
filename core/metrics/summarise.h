// Turns the model's counters into a result.
#pragma once

#include <deque>

#include "weir/core/metrics/result.h"

namespace weir {

void summarise_jobs(const Scenario& scenario, const TrafficPlan& plan, const std::deque<Job>& jobs,
                    RunResult& result);

// Needs `result.duration`.
void summarise_fabric(const Scenario& scenario, Fabric& fabric, RunResult& result);

}  // namespace weir
