#pragma once

#include "weir/experiments/sweep/summary.h"

namespace weir::experiments {

// A row for each setting, after the headings: the mean time and efficiency of each workload, the
// packets' tail latency, and what was lost.
std::vector<std::vector<std::string>> side_by_side_rows(const SweepResults& results);
// Likewise, of where the time of this workload's iteration went. Empty if no setting has that.
std::vector<std::vector<std::string>> time_spent_rows(const SweepResults& results,
                                                      const std::string& workload);

}  // namespace weir::experiments
