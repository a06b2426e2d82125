#pragma once

#include "weir/formats/results/metrics.h"

namespace weir::experiments {

// The run's collectives in the columns of nccl-tests, a table for each sweep of sizes, or for a
// collective that is the only workload. Empty if there is none.
std::string collective_tables(const formats::Metrics& run);

}  // namespace weir::experiments
