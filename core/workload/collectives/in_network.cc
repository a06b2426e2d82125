#include "weir/core/workload/collectives/algorithms.h"

namespace weir {

// Each member sends its data once, and the message has arrived when the whole sum is back.
Frontier in_network_all_reduce(const Operation& operation) {
  WorkloadGraph& graph = operation.communicator.graph();
  // No sum can come before the last member is ready, and the others must not take that for a loss.
  Frontier launched(operation.group.size());
  for (uint32_t member = 0; member < launched.size(); ++member) {
    launched[member] = operation.communicator.once_launched(operation.group.ranks[member],
                                                            operation.ready[member]);
  }
  const StepId all_ready = graph.join(launched);
  Frontier done;
  for (const QpId member : operation.communicator.tree(operation.group))
    done.push_back(graph.send(member, operation.data.size, all_ready));
  return done;
}

}  // namespace weir
