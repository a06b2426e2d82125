#pragma once

#include <cstdint>
#include <vector>

#include "weir/core/workload/reduction.h"

namespace weir {

// How the data that one sender has for one receiver is cut into slices. Any slice follows from its
// number, so nothing is kept for each.
struct Slicing {
  // The data goes round in laps of one chunk a member. In each step a member passes on one chunk:
  // at first to be added to, and then to be copied.
  struct Ring {
    uint32_t members = 0;  // 0: the slices just follow each other through the data
    uint32_t adding_steps = 0;
    uint32_t copying_steps = 0;
    uint32_t slices_in_chunk = 1;  // 1 or 2

    uint32_t steps() const { return adding_steps + copying_steps; }
    uint32_t slices_in_lap() const { return steps() * slices_in_chunk; }
    uint32_t shard_at(uint32_t member, uint32_t step) const {
      return (member + 2 * members - step) % members;
    }
    auto operator<=>(const Ring&) const = default;
  };

  // `count` slices of one size, `stride` apart.
  struct Stretch {
    uint32_t first;
    uint32_t stride;
    uint32_t count;
  };

  Portion data;
  Bytes slice;  // the largest
  Ring ring{};

  // Never none: empty data still has to signal its turn.
  uint32_t count() const;
  // The slices before this one are all of the largest size.
  uint32_t first_of_last_lap() const;
  Bytes last_lap() const;
  // `member` is the sender's place in a ring.
  Portion portion(uint32_t number, uint32_t member) const;
  // A few, which cover every slice once.
  std::vector<Stretch> stretches(uint32_t member) const;

  auto operator<=>(const Slicing&) const = default;
};

}  // namespace weir
