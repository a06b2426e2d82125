// What the transfers of an all-reduce carry, for a backend that moves real values.
#pragma once

#include <algorithm>
#include <vector>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// A stretch of the sender's buffer. It goes to the same place in the receiver's.
struct Portion {
  Bytes offset{};
  Bytes size{};
  bool is_added = false;  // to what is there; otherwise it replaces that

  // The index-th of `parts` nearly equal parts, of which the first are the larger.
  Portion part(uint32_t parts, uint32_t index) const {
    const int64_t larger = size.count() % parts;
    return {offset + size / parts * index + Bytes(std::min<int64_t>(index, larger)),
            size / parts + (index < larger ? 1_B : 0_B), is_added};
  }
  auto operator<=>(const Portion&) const = default;
};

struct Reduction {
  Bytes size;                               // of each rank's buffer
  std::vector<std::vector<RankId>> groups;  // each rank ends with the sum over its group
};

}  // namespace weir
