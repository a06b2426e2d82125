#include "weir/core/workload/graph.h"

#include <algorithm>
#include <optional>

#include "weir/core/transport/transport.h"

namespace weir {

QpId WorkloadGraph::connect(NodeId from, NodeId to, uint32_t rail) {
  connections_.push_back({from, to, rail});
  return static_cast<QpId>(2 * (connections_.size() - 1));
}

FlowId WorkloadGraph::add_flow(QpId qp) {
  flows_.push_back({qp, 0_B});
  return static_cast<FlowId>(flows_.size() - 1);
}

StepId WorkloadGraph::add_transfer(QpId qp, Bytes size, FlowId flow) {
  if (flow != kNoFlow) flows_[flow].size += size;
  steps_.push_back({size.count(), qp, flow});
  return static_cast<StepId>(steps_.size() - 1);
}

StepId WorkloadGraph::add_delay(Time duration) {
  steps_.push_back({duration.count(), Step::kDelay, kNoFlow});
  return static_cast<StepId>(steps_.size() - 1);
}

void WorkloadGraph::add_lone_flow(NodeId from, NodeId to, Bytes size, Time start) {
  const QpId qp = connect(from, to);
  const FlowId flow = add_flow(qp);
  const bool waits = start > Time();
  const StepId wait = waits ? add_delay(start) : 0;
  for (Bytes left = size; left > 0_B; left -= kLargestMessage) {
    const StepId transfer = add_transfer(qp, std::min(left, kLargestMessage), flow);
    if (waits) order(wait, transfer);
  }
}

}  // namespace weir
