#pragma once

#include "weir/core/config/policy.h"
#include "weir/core/topology/topology.h"
#include "weir/formats/import/hpcc_config.h"

namespace weir::formats::hpcc {

// The nearest to its CC_MODE.
RateControl rate_control_of(Config& config, Draft& out);

// The keys of a policy, with a class for each priority, set so that the model behaves as that
// simulator does. `topology` is null if there is none.
void write_policy(Config& config, Dialect dialect, const Topology* topology,
                  const std::set<Priority>& priorities, Draft& out);

}  // namespace weir::formats::hpcc
