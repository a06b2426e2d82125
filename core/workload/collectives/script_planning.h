#pragma once

#include "weir/core/workload/collectives/training.h"
#include "weir/core/workload/script_plan.h"

namespace weir {

// It merges equal calls, and leaves out the calls and the groups that no script uses. The scripts
// may be ones that would deadlock.
ScriptPlan plan_scripts(const Training::Settings& settings);

}  // namespace weir
