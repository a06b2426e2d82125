#include "weir/sim/native_run.h"

#include <utility>

#include "weir/core/run/run.h"
#include "weir/core/scenario/long_rings.h"
#include "weir/sim/direct_control.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::sim {

Simulation run_natively(const Scenario& scenario, Threads threads,
                        const ProgressListener& on_progress, FastStart start) {
  while (true) {
    TrafficPlan plan(scenario);
    const bool has_fluid = scenario.is_fast && !find_obstacle_to_fluid(scenario, plan);
    if (has_fluid && start.packets_until.value_or(Time()) == Time())
      merge_long_rings(scenario, plan);
    SimulatedHosts hosts(scenario, plan.queue_pairs);
    DirectControl control(scenario);
    NativeEngine engine(threads);
    const Backend backend{.engine = engine,
                          .host_path = [&](PortId /*nic*/) -> HostPath& { return hosts; },
                          .bulk_path = has_fluid ? &hosts : nullptr};
    Run run(scenario, plan, backend, control, start);
    hosts.watch(run.fabric());
    run.start(on_progress);
    run.start_jobs();
    engine.run_until(kNever);
    std::optional<FastStart> again = run.second_start();
    if (!again) return {run.result(), engine.threads_used(), engine.turns_of_other_threads()};
    start = std::move(*again);
  }
}

}  // namespace weir::sim
