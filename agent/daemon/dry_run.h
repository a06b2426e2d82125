#pragma once

#include "weir/agent/daemon/config/options.h"

namespace weir::agent {

// What run_agent() would do. It changes nothing, and throws as that would.
std::string describe_plan(const Options& options);

}  // namespace weir::agent
