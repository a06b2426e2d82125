#include "weir/core/workload/coordination.h"

#include <utility>

namespace weir {

std::vector<bool> find_coordinated_steps(const WorkloadGraph& graph,
                                         std::span<const QueuePairSpec> queue_pairs,
                                         const Topology& topology) {
  const std::vector<Step>& steps = graph.steps();
  std::vector<StepId> marked;
  for (const Step& step : steps) {
    const RankId to = graph.first_rank_of(step);
    for (const Dependency& dependency : graph.dependencies_of(step)) {
      const RankId from = graph.last_rank_of(steps[dependency.first]);
      if (from != to && topology.host_of(from) != topology.host_of(to))
        marked.push_back(dependency.first);
    }
  }
  // A step may take no time unless it crosses the fabric, so those before it are coordinated too.
  std::vector<bool> coordinated(steps.size());
  for (bool has_scripts = false; !marked.empty();) {
    const StepId id = marked.back();
    marked.pop_back();
    if (coordinated[id]) continue;
    coordinated[id] = true;
    const Step& step = steps[id];
    if (step.kind == Step::Kind::transfer && !queue_pairs[step.subject].within_host) continue;
    for (const Dependency& dependency : graph.dependencies_of(step))
      marked.push_back(dependency.first);
    if (step.kind != Step::Kind::entry || std::exchange(has_scripts, true)) continue;
    for (const SeatSteps& ends : graph.seat_steps()) marked.push_back(ends.exit);
  }
  return coordinated;
}

}  // namespace weir
