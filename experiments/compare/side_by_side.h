#pragma once

#include "weir/experiments/sweep/summary.h"

namespace weir::experiments {

// A row for each setting, after the headings: the mean time and efficiency of each workload, the
// packets' tail latency, and what was lost.
std::vector<std::vector<std::string>> side_by_side_rows(const SweepResults& results);

}  // namespace weir::experiments
