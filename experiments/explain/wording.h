// Figures from a run's files, for people.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/units.h"

namespace weir::experiments {

template <class Q>
std::string in_words(double count, Q unit) {
  constexpr double kLargest = 9e18;
  return approximately(Q(static_cast<int64_t>(std::clamp(count * unit.over(Q(1)), 0.0, kLargest))));
}

inline std::string counted(size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace weir::experiments
