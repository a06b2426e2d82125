#include "weir/core/workload/parallel/rank_layout.h"

#include <utility>

#include "weir/core/assert.h"

namespace weir {
namespace {

std::vector<Axis> axes_of(RankGroup group) {
  if (group == RankGroup::data) return {Axis::expert, Axis::data};
  if (group == RankGroup::expert_data) return {Axis::data};
  return {group == RankGroup::tensor ? Axis::tensor : Axis::expert};
}

}  // namespace

uint32_t ParallelSizes::along(Axis axis) const {
  return std::array{tensor, expert, data / expert, pipeline}[static_cast<size_t>(axis)];
}

uint32_t ParallelSizes::of(RankGroup group) const {
  return std::array{tensor, data, expert, data / expert}[static_cast<size_t>(group)];
}

RankLayout::RankLayout(std::vector<RankId> ranks, const ParallelSizes& sizes, const Order& order)
    : ranks_(std::move(ranks)), sizes_(sizes) {
  uint32_t count = 1;
  for (const Axis axis : order) {
    strides_[static_cast<size_t>(axis)] = count;
    count *= sizes.along(axis);
  }
  WEIR_ASSERT(count == ranks_.size());
}

uint32_t RankLayout::coordinate(uint32_t place, Axis axis) const {
  return place / stride(axis) % sizes_.along(axis);
}

std::vector<RankId> RankLayout::in_groups(RankGroup group) const {
  const std::vector<Axis> axes = axes_of(group);
  std::vector<std::vector<RankId>> by_first_place(ranks_.size());
  for (uint32_t place = 0; place < ranks_.size(); ++place) {
    uint32_t first = place;
    for (const Axis axis : axes) first -= coordinate(place, axis) * stride(axis);
    by_first_place[first].push_back(ranks_[place]);
  }
  std::vector<RankId> all;
  for (const std::vector<RankId>& members : by_first_place)
    all.insert(all.end(), members.begin(), members.end());
  return all;
}

std::vector<RankId> RankLayout::stage(uint32_t index) const {
  const size_t run = stride(Axis::pipeline);
  std::vector<RankId> members(ranks_.size() / sizes_.pipeline);
  for (size_t i = 0; i < members.size(); ++i)
    members[i] = ranks_[(i / run * sizes_.pipeline + index) * run + i % run];
  return members;
}

}  // namespace weir
