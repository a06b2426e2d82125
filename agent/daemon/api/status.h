// The answers to `status` and `telemetry`, as docs/reference/agent-calls.md gives them.
#pragma once

#include <list>

#include "weir/agent/daemon/nic/managed_nic.h"
#include "weir/agent/daemon/policy/policy_store.h"
#include "weir/json/json.h"

namespace weir::agent {

// `in_force` is the store's policy under a controller's limits.
Json status_of(const PolicyStore& policies, const Policy& in_force,
               const std::list<ManagedNic>& nics, const std::vector<Problem>& problems);
Json telemetry_of(const PolicyStore& policies, const Policy& in_force,
                  const std::list<ManagedNic>& nics);

}  // namespace weir::agent
