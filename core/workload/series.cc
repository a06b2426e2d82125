#include "weir/core/workload/series.h"

#include <algorithm>
#include <cmath>

#include "weir/core/assert.h"

namespace weir {

Series::Series(const SeriesSpec& spec)
    : spec_(spec),
      first_of_last_lap_(spec.slicing.first_of_last_lap()),
      whole_(message_of({.size = spec.slicing.slice})) {
  const Slicing::Ring& ring = spec.slicing.ring;
  WEIR_ASSERT(ring.slices_in_chunk <= last_[0].size());
  const uint32_t chunks = std::max(1U, ring.members);
  const Bytes lap = spec.slicing.last_lap();
  larger_shards_ = static_cast<uint32_t>(lap.count() % chunks);
  for (uint32_t extra = 0; extra < last_.size(); ++extra) {
    const Portion chunk{.size = lap / chunks + Bytes(extra)};
    for (uint32_t i = 0; i < ring.slices_in_chunk; ++i)
      last_[extra][i] = message_of(chunk.part(ring.slices_in_chunk, i));
  }
}

Series::Message Series::message_of(const Portion& slice) const {
  const double data = slice.part(spec_.parts, spec_.part).size.over(1_B);
  // An empty part still has to signal its turn.
  const Bytes size = std::max(1_B, Bytes(std::llround(data * spec_.wire_ratio)));
  if (!spec_.stage) return {size};
  const Stage& stage = *spec_.stage;
  const Time copy = time_to_send(size, stage.rate);
  return {size, stage.overhead + copy,
          stage.overhead + copy.scaled(1 - stage.overlap) + stage.then};
}

}  // namespace weir
