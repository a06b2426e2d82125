#include "weir/core/workload/slicing.h"

#include <algorithm>

#include "weir/core/assert.h"

namespace weir {
namespace {

// Without a ring, each slice is a lap.
Bytes whole_lap(const Slicing& slicing) {
  return slicing.slice * slicing.ring.slices_in_chunk * std::max(1U, slicing.ring.members);
}

int64_t laps_before_last(const Slicing& slicing) {
  return std::max(0_B, slicing.data.size - 1_B).count() / whole_lap(slicing).count();
}

}  // namespace

uint32_t Slicing::count() const { return first_of_last_lap() + std::max(1U, ring.slices_in_lap()); }

uint32_t Slicing::first_of_last_lap() const {
  const int64_t slices = laps_before_last(*this) * std::max(1U, ring.slices_in_lap());
  WEIR_ASSERT(slices + ring.slices_in_lap() < INT32_MAX);
  return static_cast<uint32_t>(slices);
}

Bytes Slicing::last_lap() const { return data.size - whole_lap(*this) * laps_before_last(*this); }

Portion Slicing::portion(uint32_t number, uint32_t member) const {
  if (ring.members == 0) {
    const Bytes before = slice * number;
    return {data.offset + before, std::min(data.size - before, slice), data.is_added};
  }
  const Bytes before = whole_lap(*this) * (number / ring.slices_in_lap());
  const uint32_t step = number % ring.slices_in_lap() / ring.slices_in_chunk;
  const uint32_t shard = ring.shard_at(member, step);
  // Adding alone has to end at a shard's owner, and so starts one member further on.
  const uint32_t turn = ring.copying_steps == 0 ? ring.members - 1 : 0;
  const Portion lap{.size = std::min(whole_lap(*this), data.size - before)};
  const Portion chunk{
      data.part(ring.members, (shard + turn) % ring.members).offset + before / ring.members,
      lap.part(ring.members, shard).size, step < ring.adding_steps};
  return chunk.part(ring.slices_in_chunk, number % ring.slices_in_chunk);
}

std::vector<Slicing::Stretch> Slicing::stretches(uint32_t member) const {
  const uint32_t whole = first_of_last_lap();
  std::vector<Stretch> all;
  if (whole > 0) all.push_back({0, 1, whole});
  if (ring.members == 0) all.push_back({whole, 1, 1});
  // A member's shards count down, and the first few have a byte more than the others.
  const auto larger = static_cast<uint32_t>(last_lap().count() % std::max(1U, ring.members));
  for (uint32_t step = 0; step < ring.steps();) {
    const uint32_t shard = ring.shard_at(member, step);
    const uint32_t alike = std::min(ring.steps() - step, shard + 1 - (shard < larger ? 0 : larger));
    for (uint32_t i = 0; i < ring.slices_in_chunk; ++i)
      all.push_back({whole + step * ring.slices_in_chunk + i, ring.slices_in_chunk, alike});
    step += alike;
  }
  return all;
}

}  // namespace weir
