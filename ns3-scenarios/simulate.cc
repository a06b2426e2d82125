#include "weir/ns3-scenarios/simulate.h"

#include <ns3/priority-queue-scheduler.h>
#include <ns3/simulator.h>
#include <ns3/version-defines.h>

#include "weir/ns3-scenarios/helper/fabric_helper.h"
#include "weir/sim/uncongested.h"

namespace weir::sim {
namespace {

struct SimulatorScope : Immovable {
  SimulatorScope() {
    use_picoseconds();
    // The default scheduler is a std::map, which allocates for every event.
    ns3::ObjectFactory scheduler;
    scheduler.SetTypeId(ns3::PriorityQueueScheduler::GetTypeId());
    ns3::Simulator::SetScheduler(scheduler);
  }
  ~SimulatorScope() { ns3::Simulator::Destroy(); }
};

}  // namespace

RunResult simulate(const Scenario& scenario, const ProgressListener& on_progress) {
  const SimulatorScope scope;
  FabricHelper fabric(scenario, FabricHelper::Mode::fast, on_progress);
  ns3::Simulator::Run();
  RunResult result = fabric.result();
  add_uncongested_iterations(scenario, result, {}, on_progress);
  return result;
}

std::string ns3_version() {
  return std::to_string(NS3_VERSION_MAJOR) + '.' + std::to_string(NS3_VERSION_MINOR);
}

}  // namespace weir::sim
