#pragma once

#include <list>

#include "weir/agent/daemon/nic/managed_nic.h"

namespace weir::agent {

// Puts `policy` in force on the options' interfaces, and restores any other that an earlier agent
// had. If it throws, those that no agent had before are as they were.
std::list<ManagedNic> attach_all(const Policy& policy, const Options& options, StateFolder& folder,
                                 const std::function<void()>& save);

}  // namespace weir::agent
