#include "weir/core/workload/step_index.h"

#include <algorithm>
#include <numeric>

namespace weir {

// A counting sort, filled from the back so that it is stable.
StepLists::StepLists(const WorkloadGraph& graph, StepId Dependency::*from, StepId Dependency::*to)
    : begin_(graph.steps().size() + 1), steps_(graph.dependencies().size() + 1) {
  const std::vector<Dependency>& dependencies = graph.dependencies();
  for (const Dependency& dependency : dependencies) ++begin_[dependency.*from];
  std::partial_sum(begin_.begin(), begin_.end(), begin_.begin());
  for (size_t i = dependencies.size(); i-- > 0;)
    steps_[--begin_[dependencies[i].*from]] = dependencies[i].*to;
}

void StepLists::count_into(std::span<uint32_t> counts) const {
  for (const StepId id : std::span(steps_).first(begin_.back())) ++counts[id];
}

StepIndex::StepIndex(const WorkloadGraph& graph, const std::vector<bool>& uses_fabric,
                     uint32_t ranks_per_host)
    : successors_(graph, &Dependency::first, &Dependency::then) {
  std::vector<StepId> before_other_hosts;
  bool leads_back = false;
  for (const auto& [first, then] : graph.dependencies()) {
    leads_back |= then <= first;
    const RankId from = graph.last_rank_of(first);
    const RankId to = graph.first_rank_of(then);
    if (from != to && from / ranks_per_host != to / ranks_per_host)
      before_other_hosts.push_back(first);
  }
  if (!before_other_hosts.empty())
    spread_coordination(graph, uses_fabric, std::move(before_other_hosts));
  if (leads_back) find_deadlock(graph.steps().size());
}

// A step may take no time unless it crosses the fabric, so those before it are coordinated too.
void StepIndex::spread_coordination(const WorkloadGraph& graph,
                                    const std::vector<bool>& uses_fabric,
                                    std::vector<StepId> marked) {
  const StepLists predecessors(graph, &Dependency::then, &Dependency::first);
  coordinated_.resize(graph.steps().size());
  while (!marked.empty()) {
    const StepId id = marked.back();
    marked.pop_back();
    if (coordinated_[id]) continue;
    coordinated_[id] = true;
    const Step& step = graph.steps()[id];
    if (step.kind == Step::Kind::transfer && uses_fabric[step.subject]) continue;
    for (const StepId earlier : predecessors.of(id)) marked.push_back(earlier);
  }
}

void StepIndex::find_deadlock(size_t steps) {
  std::vector<uint32_t> waiting_for(steps);
  successors_.count_into(waiting_for);
  std::vector<StepId> started;
  for (StepId id = 0; id < steps; ++id) {
    if (waiting_for[id] == 0) started.push_back(id);
  }
  for (size_t next = 0; next < started.size(); ++next) {
    for (const StepId successor : successors_.of(started[next])) {
      if (--waiting_for[successor] == 0) started.push_back(successor);
    }
  }
  if (started.size() == steps) return;
  for (const uint32_t count : waiting_for) never_starts_.push_back(count > 0);
}

}  // namespace weir
