// Whether a change of policy is safe, in a comparison under added trouble.
#pragma once

#include "weir/experiments/sweep/summary.h"

namespace weir::experiments {

// A sentence for each policy after the first, on its drops, the spread of its pauses and its job's
// time. The status is check_failed if one is not safe.
Verdict judge_safety(const SweepResults& results);

}  // namespace weir::experiments
