#pragma once

#include <utility>
#include <vector>

#include "weir/core/config/policy.h"

namespace weir::sdn {

// The states on the way from `before` to `after`, one value at a time and ending with `after`. Some
// chips check each single write, so in none of them is Kmin above Kmax.
inline std::vector<Thresholds> write_order(const Thresholds& before, const Thresholds& after) {
  std::vector<Thresholds> steps;
  Thresholds state = before;
  const auto write = [&](auto value) {
    if (std::exchange(state.*value, after.*value) != after.*value) steps.push_back(state);
  };

  if (after.kmax > before.kmax) write(&Thresholds::kmax);
  write(&Thresholds::kmin);
  write(&Thresholds::kmax);
  write(&Thresholds::pmax);
  write(&Thresholds::pfc_alpha);
  return steps;
}

}  // namespace weir::sdn
