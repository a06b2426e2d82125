#pragma once

#include <bit>

#include "weir/core/ids.h"

namespace weir {

inline Priority highest_of(PriorityMask priorities) {
  return static_cast<Priority>(kPriorities - 1 - std::countl_zero(priorities));
}

// Serves priorities in turn, a packet each.
class RoundRobin {
 public:
  // `eligible` is not empty.
  Priority pick(PriorityMask eligible) {
    const int skipped = std::countr_zero(std::rotr(eligible, next_));
    const auto chosen = static_cast<Priority>((next_ + skipped) % kPriorities);
    next_ = static_cast<Priority>((chosen + 1) % kPriorities);
    return chosen;
  }

 private:
  Priority next_ = 0;
};

}  // namespace weir
