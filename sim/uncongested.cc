#include "weir/sim/uncongested.h"

#include <algorithm>

#include "weir/sim/native_run.h"

namespace weir::sim {
namespace {

// Packets of different flows meet now and then in any fabric.
constexpr Time kNegligibleWait = 2_us;
// Enough for the mean of a job with jitter.
constexpr uint32_t kMostIterationsToCompare = 10;

bool was_uncongested(const Scenario& scenario, const RunResult& result) {
  const CongestionSummary& fabric = result.fabric;
  return scenario.workloads.size() == 1 && scenario.faults.empty() &&
         fabric.queue_delay_p99 <= kNegligibleWait && fabric.pause_share == 0 &&
         fabric.ecn_marks + fabric.drops + result.trims == 0;
}

// Nothing but the NICs, the links' delays and the headers is left of the fabric.
Scenario alone_and_uncongested(Scenario scenario, size_t workload, uint32_t iterations) {
  WorkloadSpec job = scenario.workloads[workload];
  job.start = Time();
  job.after.reset();
  job.iterations =
      job.pattern->traits().jitter > 0 ? std::min(iterations, kMostIterationsToCompare) : 1;
  scenario.workloads = {job};
  scenario.faults.clear();
  scenario.stop = kNever;
  scenario.is_fast = true;
  scenario.switching = {};
  scenario.transport.kind = TransportKind::roce;
  scenario.transport.window = 0_B;
  scenario.transport.framing.tick = Time();
  scenario.policy.watchdog.reset();
  scenario.policy.controller = {.interval = 1_s};
  for (TrafficClass& traffic_class : scenario.policy.classes) {
    traffic_class.cc = RateControl::none;
    traffic_class.own_algorithm.reset();
  }
  return scenario;
}

}  // namespace

void add_uncongested_iterations(const Scenario& scenario, RunResult& result, Threads threads,
                                const ProgressListener& on_progress) {
  if (!result.valid() || result.is_partial) return;
  for (size_t i = 0; i < result.workloads.size(); ++i) {
    WorkloadResult& workload = result.workloads[i];
    if (workload.ranks.empty() || workload.iterations_done == 0) continue;
    if (was_uncongested(scenario, result)) {
      workload.uncongested_iteration = workload.iterating / workload.iterations_done;
      continue;
    }
    // Sums in the switches have no fluid form.
    if (scenario.workloads[i].pattern->traits().reduces_in_network) continue;
    ProgressListener listener = on_progress;
    if (on_progress.hear) {
      listener.hear = [&](Progress progress) {
        progress.is_uncongested_twin = true;
        return on_progress.hear(progress);
      };
    }
    const RunResult alone =
        run_natively(alone_and_uncongested(scenario, i, workload.iterations_done), threads,
                     listener, {Time(), true})
            .result;
    if (!alone.valid() || alone.is_partial) return;
    const WorkloadResult& twin = alone.workloads.front();
    workload.uncongested_iteration = twin.iterating / twin.iterations_done;
  }
}

}  // namespace weir::sim
