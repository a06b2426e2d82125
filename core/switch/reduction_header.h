#pragma once

#include <cstdint>

namespace weir {

// Of a member's packet on its way up a tree, and of a result on its way down.
struct ReductionHeader {
  uint64_t number = 0;
  bool is_result = false;
};

}  // namespace weir
