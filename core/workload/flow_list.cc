#include "weir/core/workload/flow_list.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace weir {

WorkloadGraph FlowList::build() const {
  WorkloadGraph graph;
  std::vector<StepId> arrived;
  for (const FlowSpec& flow : flows_) {
    StepId wait = kNoStep;
    for (const uint32_t earlier : flow.after) wait = graph.join(wait, arrived[earlier]);
    if (flow.start > Time()) {
      const StepId delay = graph.add_delay(flow.start);
      graph.order(std::exchange(wait, delay), delay);
    }
    arrived.push_back(
        graph.send(graph.connect(flow.source, flow.destination), flow.size, wait, flow.operation));
  }
  graph.seal();
  return graph;
}

PatternSize FlowList::bounds() const {
  PatternSize size;
  for (const FlowSpec& flow : flows_) size += {1, 1, flow.size.over(1_B)};
  return size;
}

PatternTraits FlowList::traits() const {
  std::unordered_map<RankId, Bytes> sent;
  std::unordered_map<RankId, Bytes> received;
  Bytes total;
  Bytes busiest;
  Time last_start;
  bool only_writes = true;
  bool has_reads = false;
  for (const FlowSpec& flow : flows_) {
    total += flow.size;
    only_writes &= flow.operation == RdmaOperation::write;
    has_reads |= flow.operation == RdmaOperation::read;
    last_start = std::max(last_start, flow.start);
    busiest = std::max(
        {busiest, sent[flow.source] += flow.size, received[flow.destination] += flow.size});
  }
  return {.size = total,
          .bus_factor = busiest.over(total),
          .independent_flows = true,
          .waiting_seconds = last_start.over(1_s),
          .only_writes = only_writes,
          .has_reads = has_reads};
}

}  // namespace weir
