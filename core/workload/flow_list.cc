#include "weir/core/workload/flow_list.h"

#include <algorithm>
#include <unordered_map>

#include "weir/core/transport/transport.h"

namespace weir {

WorkloadGraph FlowList::build() const {
  WorkloadGraph graph;
  for (const FlowSpec& flow : flows_) {
    graph.add_lone_flow(flow.source, flow.destination, flow.size, flow.start);
  }
  return graph;
}

double FlowList::step_bound() const {
  double steps = 0;
  for (const FlowSpec& flow : flows_) steps += 2 + flow.size.over(kLargestMessage);
  return steps;
}

double FlowList::byte_bound() const {
  double bytes = 0;
  for (const FlowSpec& flow : flows_) bytes += flow.size.over(1_B);
  return bytes;
}

BandwidthBasis FlowList::bandwidth_basis() const {
  std::unordered_map<NodeId, Bytes> sent;
  std::unordered_map<NodeId, Bytes> received;
  Bytes total;
  Bytes busiest;
  for (const FlowSpec& flow : flows_) {
    total += flow.size;
    busiest = std::max(
        {busiest, sent[flow.source] += flow.size, received[flow.destination] += flow.size});
  }
  return {total, busiest.over(total)};
}

}  // namespace weir
