#pragma once

#include <string>
#include <string_view>

#include "weir/experiments/calibration/fit.h"
#include "weir/experiments/verdict.h"

namespace weir::cli {

// For a terminal: the errors, each test's sizes with a plot, and the parameters.
std::string fit_view(const formats::nccl::Measurements& measurements, const experiments::Fit& fit);
// The verdict with its causes or warnings, each line after `prefix`.
std::string fit_verdict_lines(const experiments::Verdict& verdict, std::string_view prefix);

}  // namespace weir::cli
