#include "weir/core/workload/train.h"

#include <algorithm>

namespace weir {
namespace {

constexpr uint32_t kShortestTrain = 3;

std::span<const Dependency> paced_dependencies(const WorkloadGraph& graph, const Step& step) {
  return graph.dependencies_of(step).subspan(step.first_paced - step.first_dependency);
}

// Whether any step but `partner` waits for single runs of this one.
bool is_followed_closely(const WorkloadGraph& graph, StepId id, StepId partner) {
  return std::ranges::any_of(graph.successors_of(graph.steps()[id]), [&](StepId next) {
    return next != partner && std::ranges::count(paced_dependencies(graph, graph.steps()[next]), id,
                                                 &Dependency::first) > 0;
  });
}

}  // namespace

uint32_t TrainPart::runs_from(uint32_t run, uint32_t count, Bytes slice) const {
  if (role == Role::grants) return run > 0 ? 1 : window == 0 ? count : count - 1;
  const uint32_t end = window > 0 && run < count - window ? count - window : count - 1;
  return static_cast<uint32_t>(std::clamp<int64_t>(
      int64_t{end} - run, 1, std::max<int64_t>(1, kLargestMessage.count() / slice.count())));
}

std::vector<TrainPart> find_trains(const WorkloadGraph& graph,
                                   std::span<const QueuePairSpec> queue_pairs,
                                   const std::vector<bool>& is_coordinated) {
  const std::vector<Step>& steps = graph.steps();
  std::vector<TrainPart> parts(steps.size());
  for (StepId id = 0; id < steps.size(); ++id) {
    const Step& writes = steps[id];
    const std::span<const Dependency> waits = paced_dependencies(graph, writes);
    if (writes.kind != Step::Kind::transfer || writes.series == kNoSeries || writes.lanes != 1 ||
        writes.count < kShortestTrain || queue_pairs[writes.subject].within_host ||
        graph.series()[writes.series].slicing().ring.members != 0 || waits.size() != 1)
      continue;
    const StepId grant = waits.front().first;
    const std::span<const Dependency> holds = paced_dependencies(graph, steps[grant]);
    if (steps[grant].kind != Step::Kind::transfer ||
        steps[grant].subject != far_qp(writes.subject) || holds.size() > 1 ||
        (!holds.empty() && holds.front().first != id) || is_coordinated[id] ||
        is_coordinated[grant] || is_followed_closely(graph, id, grant) ||
        is_followed_closely(graph, grant, id))
      continue;
    const auto window = static_cast<uint8_t>(holds.empty() ? 0 : 1 - holds.front().pace.offset);
    parts[id] = {TrainPart::Role::writes, window};
    parts[grant] = {TrainPart::Role::grants, window};
  }
  return parts;
}

}  // namespace weir
