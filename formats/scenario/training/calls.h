// The calls of a training job. Each holds all the groups of its kind, and is planned once.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "weir/core/workload/collectives/training.h"
#include "weir/core/workload/parallel/iteration.h"
#include "weir/formats/scenario/call_planner.h"

namespace weir::formats {

class TrainingCalls {
 public:
  TrainingCalls(const WorkloadSource& source, const RankLayout& layout);

  // A step that has the key `collective`.
  TrainingStep read(const Setting& item);
  // For the calls that Weir derives from `cause`.
  PlanCall planner_for(const Setting& cause);
  CallId plan_send(uint32_t from_stage, uint32_t to_stage, bool is_forward, Bytes size);

  bool uses(RankGroup group) const { return used_groups_.contains(group); }
  bool uses_groups() const { return !used_groups_.empty(); }
  // After the last call. `cause` is blamed for the keys that none of them uses.
  void finish(const Setting& cause, Training::Settings& out);

 private:
  TrainingStep add(const CollectiveCall& call, std::vector<RankId> ranks,
                   std::optional<RankGroup> group);

  const WorkloadSource& source_;
  const RankLayout& layout_;
  CallPlanner planner_;
  std::vector<Training::Call> calls_;
  std::set<RankGroup> used_groups_;
  std::map<std::tuple<std::string_view, RankGroup, Bytes, std::vector<double>>, TrainingStep>
      derived_;
  std::map<std::pair<uint32_t, bool>, CallId> sends_;  // by sender and direction
};

}  // namespace weir::formats
