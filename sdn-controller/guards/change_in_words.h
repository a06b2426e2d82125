#pragma once

#include <string>

#include "weir/core/config/policy.h"

namespace weir::sdn {

// The end of a reason: "Kmax goes from 938 KB to 859 KB". Kmin and Pmax are named only where Kmax
// stays, since otherwise they follow it.
std::string change_in_words(const Thresholds& before, const Thresholds& after);

}  // namespace weir::sdn
