#pragma once

#include "weir/agent/hardware/dcb.h"
#include "weir/core/config/policy.h"

namespace weir::agent {

// What makes a NIC that has `present` treat priorities as the policy's switches do.
HardwarePlan plan_dcb(const Policy& policy, const DcbState& present, const DcbDriver& driver = {});

}  // namespace weir::agent
