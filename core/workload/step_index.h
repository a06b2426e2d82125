#pragma once

#include <span>
#include <vector>

#include "weir/core/workload/graph.h"

namespace weir {

// For each step, those at the other end of its dependencies, in the order in which they were given.
class StepLists {
 public:
  StepLists(const WorkloadGraph& graph, StepId Dependency::*from, StepId Dependency::*to);

  std::span<const StepId> of(StepId id) const {
    return {&steps_[begin_[id]], &steps_[begin_[id + 1]]};
  }
  // Adds to each step's count the lists that it is in.
  void count_into(std::span<uint32_t> counts) const;

 private:
  std::vector<uint32_t> begin_;  // by step, into `steps_`
  std::vector<StepId> steps_;
};

// What a job needs to know of its graph, worked out once.
class StepIndex {
 public:
  // `uses_fabric` goes by queue pair, and `ranks_per_host` tells hosts apart.
  StepIndex(const WorkloadGraph& graph, const std::vector<bool>& uses_fabric,
            uint32_t ranks_per_host);

  const StepLists& successors() const { return successors_; }
  // Whether a step at another host may start at the instant when this one is done. No packet tells
  // that host, so the coordinator must.
  bool is_coordinated(StepId id) const { return has_coordinated_steps() && coordinated_[id]; }
  bool has_coordinated_steps() const { return !coordinated_.empty(); }
  // Whether it waits, directly or not, for steps that wait for each other.
  bool never_starts(StepId id) const { return has_deadlock() && never_starts_[id]; }
  bool has_deadlock() const { return !never_starts_.empty(); }

 private:
  void spread_coordination(const WorkloadGraph& graph, const std::vector<bool>& uses_fabric,
                           std::vector<StepId> marked);
  void find_deadlock(size_t steps);

  StepLists successors_;
  // These two are empty if they would be all false.
  std::vector<bool> coordinated_;
  std::vector<bool> never_starts_;
};

}  // namespace weir
