// Turns the model's counters into a result.
#pragma once

#include <deque>
#include <functional>

#include "weir/core/fabric/fabric.h"
#include "weir/core/results/result.h"
#include "weir/core/workload/job.h"

namespace weir {

using CommandFlows = std::function<std::vector<FlowResult>(size_t workload)>;

// Both need `result.duration`.
void summarise_jobs(const Scenario& scenario, const TrafficPlan& plan, const std::deque<Job>& jobs,
                    const Fabric& fabric, const CommandFlows& of_commands, RunResult& result);
void summarise_fabric(const Scenario& scenario, Fabric& fabric, RunResult& result);

}  // namespace weir
