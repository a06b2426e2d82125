#pragma once

#include "weir/cli/check/check_view.h"
#include "weir/core/config/policy.h"

namespace weir::cli {

// Compiles the policy's own rate control, if it has one, for both backends, and runs none of it.
// Throws InputError if the compiler or the kernel's verifier refuses it.
void check_own_algorithm(const Policy& policy, Checked& checked);

}  // namespace weir::cli
