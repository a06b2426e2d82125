// The tables of a comparison or a sweep, kept short enough for a terminal.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "weir/experiments/compare/comparison.h"
#include "weir/experiments/sweep/summary.h"

namespace weir::cli {

// The best few, and a count of the rest. Empty if none is ranked.
std::string ranking_table(const experiments::SweepResults& results,
                          std::span<const experiments::SettingSummary> ranked);

// One of the candidates, and then where the time of their training jobs went.
std::vector<std::string> comparison_tables(const experiments::SweepResults& results,
                                           const experiments::Comparison& comparison);

}  // namespace weir::cli
