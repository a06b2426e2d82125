// weir-ns3 FOLDER: runs a scenario in ns-3. It is a program of its own so that only it links ns-3,
// which is under the GPL.
#include "weir/formats/simulator_main.h"
#include "weir/ns3-scenarios/simulate.h"

int main(int argc, char** argv) {
  using namespace weir;
  return formats::simulator_main(
      {argv + 1, argv + argc}, 1, formats::EngineKind::ns3,
      [](const Scenario& scenario, const ProgressListener& on_progress, formats::RunNotes& notes) {
        notes.versions["ns-3"] = sim::ns3_version();
        return sim::simulate(scenario, on_progress);
      });
}
