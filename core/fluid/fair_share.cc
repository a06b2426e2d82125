#include "weir/core/fluid/fair_share.h"

#include <algorithm>

namespace weir {

ByPriority divide_among_priorities(double capacity, const ByPriority& demands,
                                   const SchedulingRules& rules) {
  ByPriority shares{};
  PriorityMask wanting = 0;
  for (Priority priority = kPriorities; priority-- > 0;) {
    if ((rules.strict & mask_of(priority)) != 0) {
      capacity -= shares[priority] = std::min(capacity, demands[priority]);
    } else if (demands[priority] > 0) {
      wanting |= mask_of(priority);
    }
  }
  const auto weight_of = [&](Priority priority) {
    return (wanting & mask_of(priority)) == 0
               ? 0
               : 1 / static_cast<double>(std::max<int64_t>(1, rules.cost_per_byte[priority]));
  };
  // Each round gives one more priority all that it wants, or else is the last.
  for (PriorityMask before = 0; wanting != 0 && wanting != before;) {
    before = wanting;
    double weights = 0;
    for (Priority priority = 0; priority < kPriorities; ++priority) weights += weight_of(priority);
    const double level = capacity / weights;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if ((wanting & mask_of(priority)) == 0) continue;
      shares[priority] = std::min(demands[priority], level * weight_of(priority));
      if (shares[priority] < demands[priority]) continue;
      capacity -= shares[priority];
      wanting = without(wanting, mask_of(priority));
    }
  }
  return shares;
}

}  // namespace weir
