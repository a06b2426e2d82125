// Turns the model's counters into a result.
#pragma once

#include <deque>

#include "weir/core/fabric/fabric.h"
#include "weir/core/results/result.h"
#include "weir/core/workload/job.h"

namespace weir {

// Both need `result.duration`.
void summarise_jobs(const Scenario& scenario, const TrafficPlan& plan, const std::deque<Job>& jobs,
                    const Fabric& fabric, RunResult& result);
void summarise_fabric(const Scenario& scenario, Fabric& fabric, RunResult& result);

}  // namespace weir
