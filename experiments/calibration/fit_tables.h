// A fit's figures as tables, for a terminal and a page alike. Each has its headings first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/experiments/calibration/fit.h"

namespace weir::experiments {

using FitTable = std::vector<std::vector<std::string>>;

// A row for each size. The method comes last.
FitTable sizes_table(const std::vector<Prediction>& rows);
inline constexpr std::string_view kEstimatedNote =
    "A time with ~ is estimated from the largest like size that was simulated, since its own "
    "packets would take too long.";

// Before and after the fit.
FitTable errors_table(const Fit& fit);
FitTable parameters_table(const Fit& fit);
// What decides NCCL's choices: the GPU, the CPU, NVLS and LL128.
std::string features_in_words(const Calibration& calibration);

// The parameters that the logs leave open, by the run that would determine them.
FitTable missing_runs_table(const Fit& fit);
inline constexpr std::string_view kUndeterminedNote =
    "The logs could not determine these. One with 'no' keeps the preset's value. One with "
    "'loosely' has moved, but other values would fit as well. Logs that you have already given may "
    "need "
    "the others beside them.";

}  // namespace weir::experiments
