#include "weir/core/scenario/long_rings.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "weir/core/topology/routing.h"
#include "weir/core/workload/script_plan.h"

namespace weir {
namespace {

// Shorter calls cost little as they are.
constexpr uint32_t kFewestLaps = 16;

// Two slices in a chunk hide each other's latency. With one, the channels do, by an offset of a few
// packets that does not grow with the slices.
bool is_long_ring(const WorkloadGraph& graph, const Step& writes, const QueuePairSpec& spec) {
  const Series& series = graph.series()[writes.series];
  const Slicing::Ring& ring = series.slicing().ring;
  return ring.slices_in_chunk == 2 && series.is_staged() && writes.lanes == 1 &&
         !spec.within_host && writes.count >= kFewestLaps * ring.slices_in_lap();
}

// The flows of one NIC share it evenly. Where switches spread packets, the hash stands in for them.
bool may_overload(const Scenario& scenario, Routing& routing,
                  const std::vector<const QueuePairSpec*>& flows) {
  const Topology& topology = scenario.topology;
  std::unordered_map<PortId, double> flows_of_nic;
  for (const QueuePairSpec* flow : flows) ++flows_of_nic[flow->nic];
  std::unordered_map<PortId, double> loads;
  for (const QueuePairSpec* flow : flows) {
    for (const PortId port : routing.path(flow->nic, flow->peer_nic, path_hash_of(*flow))) {
      constexpr double kFull = 1 + 1e-9;
      const Rate rate = topology.port(port).link.rate;
      if ((loads[port] += topology.port(flow->nic).link.rate.over(rate) / flows_of_nic[flow->nic]) >
          kFull)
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
    for (const StepId id : writes) {
      const Step& step = graph.steps()[id];
      if (!is_long_ring(graph, step, plan.queue_pairs[step.subject])) break;
      flows.push_back(&plan.queue_pairs[step.subject]);
    }
    if (flows.size() < writes.size() || may_overload(scenario, routing, flows)) continue;
    for (size_t i = 0; i < writes.size(); ++i)
      graph.merge_laps(writes[i], latency_of(scenario, routing, *flows[i]));
  }
}

}  // namespace weir
