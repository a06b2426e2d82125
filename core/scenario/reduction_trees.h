#pragma once

#include <vector>

#include "weir/core/config/switch.h"
#include "weir/core/scenario/traffic_plan.h"

namespace weir {

// A workload's trees share its memory evenly, in the switch where most of them meet. Throws
// InputError if that leaves one too little.
std::vector<ReductionTreeConfig> configure_trees(const Scenario& scenario, const TrafficPlan& plan);

}  // namespace weir
