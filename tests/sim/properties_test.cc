// Random fabrics, workloads and faults.
#include <gtest/gtest.h>

#include <rapidcheck/gtest.h>

#include <map>

#include "sim/simulated.h"
#include "support/any_scenario.h"

namespace weir::test {
namespace {

// What a scenario's graphs say is to be sent.
Bytes planned_payload(const Scenario& scenario) {
  Bytes total;
  for (const WorkloadSpec& spec : scenario.workloads) {
    const WorkloadGraph graph = spec.pattern->build();
    RC_ASSERT(graph.connections().size() <= spec.pattern->bounds().connections);
    for (const Flow& flow : graph.flows()) total += flow.size * spec.iterations;
  }
  return total;
}

// What one rank sent through the fabric, or received, and between which times.
struct Traffic {
  Bytes bytes;
  Time from = kNever;
  Time until;

  void add(const FlowResult& flow, Time end_of_run) {
    bytes += flow.record.delivered;
    from = std::min(from, flow.record.start);
    until = std::max(until, std::min(flow.record.end, end_of_run));
  }
  bool fits(const Topology& topology, RankId rank) const {
    Rate rate;
    for (const PortId nic : topology.nics_of(rank)) rate += topology.port(nic).link.rate;
    return bytes == 0_B || bytes <= bytes_sent_in(until - from, rate);
  }
};

// Whether it ends, fails or is stopped, no rank moves more than its own NICs can.
RunResult simulate_within_bounds(const Scenario& scenario) {
  RunResult result = sim::simulate(scenario);
  const Topology& topology = scenario.topology;
  using EachWay = std::map<std::pair<RankId, bool>, Traffic>;
  EachWay in_all;
  for (const WorkloadResult& workload : result.workloads) {
    EachWay in_workload;
    for (const FlowResult& flow : workload.flows) {
      RC_ASSERT(flow.record.delivered.count() <= flow.record.size.count());
      if (flow.source != flow.destination &&
          topology.host_of(flow.source) == topology.host_of(flow.destination))
        continue;
      for (EachWay* sums : {&in_all, &in_workload}) {
        (*sums)[{flow.source, true}].add(flow, result.duration);
        (*sums)[{flow.destination, false}].add(flow, result.duration);
      }
    }
    for (const auto& [end, traffic] : in_workload) RC_ASSERT(traffic.fits(topology, end.first));
    RC_ASSERT(workload.efficiency.value_or(0) <= 1);
  }
  for (const auto& [end, traffic] : in_all) RC_ASSERT(traffic.fits(topology, end.first));
  RC_ASSERT(result.max_utilisation <= 1);
  return result;
}

RC_GTEST_PROP(AnyScenario, ThatIsLosslessDeliversEverythingAndDropsNothing, ()) {
  const Scenario scenario = scenario_of(kOneFlow, any_lossless_setup());
  const RunResult result = simulate_within_bounds(scenario);
  RC_ASSERT(result.failure == "");
  RC_ASSERT(result.fabric.drops == 0U);
  // Moving a flow reorders its packets, and go-back-N then sends some again.
  RC_ASSERT(result.transport.retransmissions == 0U || result.control.moves > 0U);
  RC_ASSERT(result.flows.payload.count() == planned_payload(scenario).count());
}

RC_GTEST_PROP(AnyScenario, WithFaultsEndsAndEitherDeliversEveryByteOrSaysWhyNot, ()) {
  Overrides setup = any_lossless_setup();
  const Topology topology = scenario_of(kOneFlow, setup).topology;
  setup.push_back("faults=[" + any_fault(topology) + ", " + any_fault(topology) + "]");
  setup.push_back("policy.watchdog=" +
                  any_of({"off", "{detect: 200us}", "{detect: 200us, action: forward}"}));
  setup.emplace_back("transport.timeout=3ms");
  const Scenario scenario = scenario_of(kOneFlow, setup);
  const RunResult result = simulate_within_bounds(scenario);
  RC_CLASSIFY(result.valid(), "finished");
  if (result.valid()) {
    RC_ASSERT(result.flows.payload.count() == planned_payload(scenario).count());
  } else {
    RC_ASSERT(result.failure.find("no ACK came") != std::string::npos ||
              result.failure.find("is paused by") != std::string::npos);
    RC_ASSERT(
        std::ranges::any_of(scenario.faults, [](const Fault& fault) { return !fault.duration; }));
  }
}

RC_GTEST_PROP(AnyCrossing, DeliversEverythingAndIfLosslessDropsNothing, ()) {
  const Scenario scenario = scenario_of(kOneFlow, any_crossing());
  const RunResult result = simulate_within_bounds(scenario);
  RC_ASSERT(result.failure == "");
  RC_ASSERT(result.fabric.drops == 0U || !scenario.transport.is_reliable_connection());
  RC_ASSERT(result.flows.payload.count() == planned_payload(scenario).count());
}

RC_GTEST_PROP(AnyCrossing, WithFaultsEndsAndEitherDeliversEveryByteOrSaysWhyNot, ()) {
  Overrides setup = any_crossing();
  const Scenario healthy = scenario_of(kOneFlow, setup);
  const std::string faults = any_fault(healthy.topology) + ", " + any_fault(healthy.topology);
  RC_PRE(healthy.transport.is_reliable_connection() || faults.find("storm") == std::string::npos);
  setup.insert(setup.end(), {"faults=[" + faults + "]", "transport.timeout=3ms"});
  const Scenario scenario = scenario_of(kOneFlow, setup);
  const RunResult result = simulate_within_bounds(scenario);
  RC_CLASSIFY(result.valid(), "finished");
  if (result.valid()) {
    RC_ASSERT(result.flows.payload.count() == planned_payload(scenario).count());
  } else {
    RC_LOG() << result.failure;
    RC_ASSERT(
        std::ranges::any_of(scenario.faults, [](const Fault& fault) { return !fault.duration; }));
  }
}

RC_GTEST_PROP(AnyCrossing, ThatIsStoppedHasDoneWhatTheWholeRunHadByThen, ()) {
  Overrides setup = any_crossing();
  const RunResult whole = sim::simulate(scenario_of(kOneFlow, setup));
  const Time stop = std::max(1_ns, whole.duration / *rc::gen::element(2, 5, 30));
  RC_PRE(stop < whole.duration);
  setup.push_back("stop=" + std::to_string(stop.count()) + "ps");
  const RunResult part = simulate_within_bounds(scenario_of(kOneFlow, setup));
  RC_ASSERT(part.valid() && part.was_stopped && part.duration == stop);
  Bytes ended_sooner;
  for (const WorkloadResult& workload : whole.workloads) {
    for (const FlowResult& flow : workload.flows)
      ended_sooner += flow.record.end < stop ? flow.record.size : 0_B;
  }
  RC_ASSERT(part.flows.payload.count() >= ended_sooner.count());
  RC_ASSERT(part.flows.delivered.count() >= part.flows.payload.count());
}

}  // namespace
}  // namespace weir::test
