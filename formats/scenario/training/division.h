// The section `parallel`: how a training job is divided among its ranks.
#pragma once

#include "weir/core/workload/parallel/zero.h"
#include "weir/formats/scenario/patterns.h"

namespace weir::formats {

class JobDivision {
 public:
  explicit JobDivision(const WorkloadSource& source);

  const RankLayout& layout() const { return layout_; }
  const ParallelSizes& sizes() const { return layout_.sizes(); }
  ZeroStage zero() const;
  // With no steps yet. The two fields are blamed for counts that the stages cannot divide.
  MicroBatches pipeline_of(uint32_t micro_batches, const Setting& batches_field,
                           std::optional<uint32_t> layers, const Setting& layers_field) const;
  // A key of `parallel` if it is given, or else the nearest thing to blame.
  Setting blame(const keys::Row& row) const;
  void refuse(const keys::Row& row, const Setting& cause, std::string_view why) const;

 private:
  // Its default if there is no `parallel`.
  uint32_t count(const keys::Key<uint32_t>& key, uint32_t usual) const;
  RankLayout read_layout(const WorkloadSource& source) const;
  RankLayout::Order read_order(const ParallelSizes& sizes) const;
  void warn_of_spill(const WorkloadSource& source) const;

  const keys::Parallel& key_ = keys::of<keys::Parallel>();
  Setting job_;
  std::optional<Setting> section_;
  RankLayout layout_;
};

}  // namespace weir::formats
