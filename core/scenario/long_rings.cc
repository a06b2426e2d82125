#include "weir/core/scenario/long_rings.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "weir/core/topology/routing.h"
#include "weir/core/workload/script_plan.h"

namespace weir {
namespace {

// Fewer would save little.
constexpr uint32_t kFewestLaps = 3;
// Channels hide the pause between each other's laps, but one lap has all those pauses at its ends.
// They come to about half a step.
constexpr uint32_t kFewestStepsInLap = 48;

bool is_long_ring(const WorkloadGraph& graph, const Step& writes, const QueuePairSpec& spec) {
  const Series& series = graph.series()[writes.series];
  const Slicing::Ring& ring = series.slicing().ring;
  return ring.slices_in_chunk == 2 && ring.steps() >= kFewestStepsInLap && series.is_staged() &&
         writes.lanes == 1 && !spec.within_host &&
         writes.count >= kFewestLaps * ring.slices_in_lap();
}

using FlowsOfNic = std::unordered_map<PortId, int64_t>;

// The flows of one NIC share it evenly. Where switches spread packets, the hash stands in for them.
bool may_overload(const Scenario& scenario, Routing& routing,
                  const std::vector<const QueuePairSpec*>& flows, const FlowsOfNic& flows_of_nic) {
  const Topology& topology = scenario.topology;
  std::unordered_map<PortId, double> loads;
  for (const QueuePairSpec* flow : flows) {
    for (const PortId port : routing.path(flow->nic, flow->peer_nic, path_hash_of(*flow))) {
      constexpr double kFull = 1 + 1e-9;
      const Rate rate = topology.port(port).link.rate;
      if ((loads[port] += topology.port(flow->nic).link.rate.over(rate) /
                          static_cast<double>(flows_of_nic.at(flow->nic))) > kFull)
        return true;
    }
  }
  return false;
}

Time latency_of(const Scenario& scenario, Routing& routing, const QueuePairSpec& flow) {
  Time latency;
  for (const PortId port : routing.path(flow.nic, flow.peer_nic, path_hash_of(flow))) {
    const LinkSpec& link = scenario.topology.port(port).link;
    latency += link.delay;
    if (port != flow.nic) latency += time_to_send(scenario.transport.largest_frame(), link.rate);
  }
  return latency;
}

// Whether a chunk's first slice is ready to go on by the time that its second has left. If not, the
// ring's pace depends on an offset between its channels, which does not grow with the slices.
bool hides_latency(const Series& series, Time latency, Rate rate) {
  const Series::Message& slice = series.message(0, 0);
  return slice.leaves + latency <= time_to_send(slice.size, rate);
}

}  // namespace

void merge_long_rings(const Scenario& scenario, TrafficPlan& plan) {
  if (scenario.workloads.size() != 1 || !scenario.faults.empty()) return;
  WorkloadGraph& graph = plan.workloads.front().graph;
  std::map<CallId, std::vector<StepId>> writes_of_call;
  for (StepId id = 0; id < graph.steps().size(); ++id) {
    const Step& step = graph.steps()[id];
    if (step.series == kNoSeries) continue;
    writes_of_call[graph.scripts() != nullptr ? graph.scripts()->groups[step.group].call : 0]
        .push_back(id);
  }
  Routing routing(scenario.topology);
  for (const auto& [call, writes] : writes_of_call) {
    std::vector<const QueuePairSpec*> flows;
    FlowsOfNic flows_of_nic;
    for (const StepId id : writes) {
      const Step& step = graph.steps()[id];
      if (!is_long_ring(graph, step, plan.queue_pairs[step.subject])) break;
      ++flows_of_nic[flows.emplace_back(&plan.queue_pairs[step.subject])->nic];
    }
    if (flows.size() < writes.size() || may_overload(scenario, routing, flows, flows_of_nic))
      continue;
    std::vector<Time> latencies;
    for (size_t i = 0; i < writes.size(); ++i) {
      const Time latency = latency_of(scenario, routing, *flows[i]);
      const Rate rate =
          scenario.topology.port(flows[i]->nic).link.rate / flows_of_nic[flows[i]->nic];
      if (!hides_latency(graph.series()[graph.steps()[writes[i]].series], latency, rate)) break;
      latencies.push_back(latency);
    }
    if (latencies.size() < writes.size()) continue;
    for (size_t i = 0; i < writes.size(); ++i) graph.merge_laps(writes[i], latencies[i]);
  }
}

}  // namespace weir
