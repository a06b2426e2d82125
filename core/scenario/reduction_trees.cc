#include "weir/core/scenario/reduction_trees.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "weir/core/error.h"
#include "weir/core/topology/reduction_tree.h"

namespace weir {

std::vector<ReductionTreeConfig> configure_trees(const Scenario& scenario,
                                                 const TrafficPlan& plan) {
  std::vector<ReductionTreeConfig> trees;
  if (plan.trees.empty()) return trees;
  Routing healthy(scenario.topology);
  std::map<std::pair<size_t, NodeId>, int64_t> sharing;
  std::vector<std::map<NodeId, TreeBranch>> shapes;
  for (const TrafficPlan::Tree& planned : plan.trees) {
    const auto id = static_cast<uint32_t>(trees.size());
    ReductionTreeConfig& tree = trees.emplace_back(ReductionTreeConfig{{}, planned.members});
    for (const QpId qp : planned.members) tree.nics.push_back(plan.queue_pairs[qp].nic);
    for (const auto& [node, branch] :
         shapes.emplace_back(span_tree(scenario.topology, healthy, tree.nics, id)))
      ++sharing[{planned.workload, node}];
  }
  for (size_t id = 0; id < trees.size(); ++id) {
    const TrafficPlan::Tree& planned = plan.trees[id];
    int64_t most = 1;
    for (const auto& [node, branch] : shapes[id])
      most = std::max(most, sharing[{planned.workload, node}]);
    const Bytes least = scenario.transport.mtu * 2 * most;
    if (planned.switch_memory < least) {
      throw InputError(
          fmt::format("{} trees of workload '{}' meet in one switch; raise its switch_memory to {}",
                      most, scenario.workloads[planned.workload].name, to_string(least)));
    }
    trees[id].window = static_cast<uint32_t>(planned.switch_memory.count() / least.count());
  }
  return trees;
}

}  // namespace weir
