#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "weir/core/config/scheduling.h"

namespace weir {

inline Priority highest_of(PriorityMask priorities) {
  return static_cast<Priority>(kPriorities - 1 - std::countl_zero(priorities));
}

// Start-time fair queueing over the priorities of one port.
class PriorityScheduler {
 public:
  explicit PriorityScheduler(const SchedulingRules& rules) : rules_(rules) {}

  // `eligible` is not empty. After the packet is known, call charge().
  Priority pick(PriorityMask eligible) {
    if (rules_.rationed != 0) [[unlikely]]
      eligible = ration(eligible);
    contended_ = false;
    const PriorityMask urgent = eligible & rules_.strict;
    if (urgent != 0 || (eligible & (eligible - 1)) == 0)
      return highest_of(urgent != 0 ? urgent : eligible);
    contended_ = true;
    Priority chosen = highest_of(eligible);
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if ((eligible & mask_of(priority)) != 0 && debts_[priority] < debts_[chosen])
        chosen = priority;
    }
    // Debts count from the least, so a priority that was idle has saved up nothing.
    const int64_t least = debts_[chosen];
    for (int64_t& debt : debts_) debt = std::max<int64_t>(0, debt - least);
    return chosen;
  }

  void charge(Priority priority, Bytes size) {
    if (contended_) debts_[priority] += size.count() * rules_.cost_per_byte[priority];
  }

 private:
  PriorityMask ration(PriorityMask eligible) {
    const PriorityMask others = without(eligible, rules_.rationed);
    if (others != 0 && others != eligible &&
        rationed_in_a_row_++ < SchedulingRules::kMostRationedInARow)
      return eligible;
    rationed_in_a_row_ = 0;
    return others != 0 ? others : eligible;
  }

  const SchedulingRules& rules_;
  bool contended_ = false;
  uint32_t rationed_in_a_row_ = 0;  // while others waited
  std::array<int64_t, kPriorities> debts_{};
};

}  // namespace weir
