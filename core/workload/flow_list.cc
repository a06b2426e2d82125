#include "weir/core/workload/flow_list.h"

#include <algorithm>
#include <unordered_map>

#include "weir/core/transport/transport.h"

namespace weir {

WorkloadGraph FlowList::build() const {
  WorkloadGraph graph;
  for (const FlowSpec& flow : flows_) {
    const StepId wait = flow.start > Time() ? graph.add_delay(flow.start) : kNoStep;
    graph.send(graph.connect(flow.source, flow.destination), flow.size, wait);
  }
  return graph;
}

PatternSize FlowList::bounds() const {
  PatternSize size;
  for (const FlowSpec& flow : flows_) {
    size += {2 + flow.size.over(kLargestMessage), 1, flow.size.over(1_B)};
  }
  return size;
}

PatternTraits FlowList::traits() const {
  std::unordered_map<RankId, Bytes> sent;
  std::unordered_map<RankId, Bytes> received;
  Bytes total;
  Bytes busiest;
  for (const FlowSpec& flow : flows_) {
    total += flow.size;
    busiest = std::max(
        {busiest, sent[flow.source] += flow.size, received[flow.destination] += flow.size});
  }
  return {.size = total, .bus_factor = busiest.over(total), .independent_flows = true};
}

}  // namespace weir
