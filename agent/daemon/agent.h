#pragma once

#include "weir/agent/daemon/config/options.h"

namespace weir::agent {

// Serves until a signal ends it, which leaves the policy in force, or until a `detach` call.
void run_agent(const Options& options);

}  // namespace weir::agent
