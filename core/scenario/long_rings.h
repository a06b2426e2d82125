#pragma once

#include "weir/core/scenario/traffic_plan.h"

namespace weir {

// For a run that is all fluid. A long call goes round its ring in many laps that are alike, so one
// lap of larger slices, with all their costs, takes as long. Queues would tell the two apart. So
// this merges the laps only of a call whose flows cannot overload a link, in a scenario with one
// workload and no faults.
void merge_long_rings(const Scenario& scenario, TrafficPlan& plan);

}  // namespace weir
