#pragma once

#include <string>
#include <vector>

#include "weir/core/scenario/scenario.h"

namespace weir::experiments {

// A phrase for each piece of code, other than Weir's own, that running this scenario would run.
// Any key that names a program or holds source must be listed here.
std::vector<std::string> code_run_by(const Scenario& scenario);

}  // namespace weir::experiments
