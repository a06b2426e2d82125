#pragma once

#include <string>
#include <vector>

#include "weir/formats/results/metrics.h"

namespace weir::experiments {

// The headline figures for a terminal, with a column for each run and a pair's difference. It
// leaves out the rows that say nothing, and stays short however many workloads there are.
std::string run_table(const std::vector<const formats::Metrics*>& runs);

}  // namespace weir::experiments
