#include "weir/sim/simulate.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/fabric/transport_kinds.h"
#include "weir/core/run/run.h"
#include "weir/sim/direct_control.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::sim {

Simulation simulate_natively(const Scenario& scenario, Threads threads,
                             ProgressListener on_progress) {
  if (!is_built_in(scenario.transport.kind)) {
    throw InputError(fmt::format("transport.kind: {} is ns-3's own; use --engine ns3",
                                 name_of(scenario.transport.kind)));
  }
  const TrafficPlan plan(scenario);
  SimulatedHosts hosts(scenario, plan.queue_pairs);
  DirectControl control(scenario);
  NativeEngine engine(threads);
  Run run(scenario, plan, {engine, [&](PortId /*nic*/) -> HostPath& { return hosts; }}, control);
  hosts.watch(run.fabric());
  run.start(std::move(on_progress));
  run.start_jobs();
  engine.run_until(kNever);
  return {run.result(), engine.threads_used(), engine.turns_of_other_threads()};
}

}  // namespace weir::sim
