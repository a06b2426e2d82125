// How a link is divided among flows and priorities that each want so much of it.
#pragma once

#include <array>
#include <cstddef>
#include <limits>

#include "weir/core/config/scheduling.h"

namespace weir {

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// Max-min fairness, which taking turns comes to: each member gets the lesser of its demand and the
// level. A member whose demand is 0 takes no part.
template <class Members, class Demand>
double fair_level(double capacity, const Members& members, const Demand& demand_of) {
  for (double level = 0;;) {
    double satisfied = 0;
    size_t others = 0;
    for (const auto& member : members) {
      const double demand = demand_of(member);
      if (demand <= level) {
        satisfied += demand;
      } else {
        ++others;
      }
    }
    if (others == 0) return kUnlimited;
    const double next = (capacity - satisfied) / static_cast<double>(others);
    if (next <= level) return level;
    level = next;
  }
}

using ByPriority = std::array<double, kPriorities>;

// What each gets, as a PriorityScheduler would give it.
ByPriority divide_among_priorities(double capacity, const ByPriority& demands,
                                   const SchedulingRules& rules);

}  // namespace weir
