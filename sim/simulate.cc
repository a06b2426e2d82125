#include "weir/sim/simulate.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/fabric/transport_kinds.h"
#include "weir/sim/native_run.h"
#include "weir/sim/uncongested.h"

namespace weir::sim {

Simulation simulate_natively(const Scenario& scenario, Threads threads,
                             const ProgressListener& on_progress) {
  if (!is_built_in(scenario.transport.kind)) {
    throw InputError(fmt::format("transport.kind: {} is ns-3's own; use --engine ns3",
                                 name_of(scenario.transport.kind)));
  }
  Simulation simulation = run_natively(scenario, threads, on_progress);
  add_uncongested_iterations(scenario, simulation.result, threads, on_progress);
  return simulation;
}

}  // namespace weir::sim
