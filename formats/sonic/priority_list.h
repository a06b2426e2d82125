#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "weir/core/ids.h"

namespace weir::formats::sonic {

// "3,4", as pfc_enable has them.
inline std::string priority_list(PriorityMask priorities) {
  std::vector<int> numbers;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((priorities & mask_of(priority)) != 0) numbers.push_back(priority);
  }
  return fmt::to_string(fmt::join(numbers, ","));
}

}  // namespace weir::formats::sonic
