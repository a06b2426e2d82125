// Which ranks of a job work together, as Megatron-LM lays them out.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "weir/core/ids.h"

namespace weir {

// The axes of a job. The expert axis is a part of data parallelism, and `data` is the rest of it.
enum class Axis : uint8_t { tensor, expert, data, pipeline };
inline constexpr size_t kAxisCount = 4;

// The ranks that make a collective together. Those of `expert_data` hold the same experts.
enum class RankGroup : uint8_t { tensor, data, expert, expert_data };

struct ParallelSizes {
  uint32_t tensor = 1;
  uint32_t data = 1;
  uint32_t expert = 1;  // divides `data`
  uint32_t pipeline = 1;

  uint32_t ranks() const { return tensor * data * pipeline; }
  uint32_t along(Axis axis) const;
  uint32_t of(RankGroup group) const;
};

class RankLayout {
 public:
  // From the axis whose ranks are neighbours to that whose ranks are farthest apart.
  using Order = std::array<Axis, kAxisCount>;
  static constexpr Order kMegatronsOrder{Axis::tensor, Axis::expert, Axis::data, Axis::pipeline};

  RankLayout(std::vector<RankId> ranks, const ParallelSizes& sizes, const Order& order);

  const std::vector<RankId>& ranks() const { return ranks_; }
  const ParallelSizes& sizes() const { return sizes_; }
  // All the ranks, one group after another.
  std::vector<RankId> in_groups(RankGroup group) const;
  // A rank has the same place in its stage as its peers have in theirs.
  std::vector<RankId> stage(uint32_t index) const;

 private:
  uint32_t coordinate(uint32_t place, Axis axis) const;
  uint32_t stride(Axis axis) const { return strides_[static_cast<size_t>(axis)]; }

  std::vector<RankId> ranks_;
  ParallelSizes sizes_;
  std::array<uint32_t, kAxisCount> strides_{};
};

}  // namespace weir
