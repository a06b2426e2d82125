// weir-sim FOLDER: simulates FOLDER/scenario.yaml and writes the results beside it. It is a program
// of its own so that only it links ns-3, which is under the GPL.
#include "weir/formats/progress_line.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/scenario_file.h"
#include "weir/ns3-scenarios/simulate.h"
#include "weir/os/entry_point.h"

int main(int argc, char** argv) {
  using namespace weir;
  return os::run_main([&] {
    if (argc != 2) throw InputError("this program is started by weir; use `weir sim`");
    const std::filesystem::path folder = argv[1];
    formats::RunNotes notes("sim");
    notes.versions["ns-3"] = sim::ns3_version();
    const Scenario scenario = formats::load_scenario(folder / formats::kScenarioFile).scenario;
    formats::ProgressLine line("simulation");
    const RunResult result = sim::simulate(scenario, std::ref(line));
    line.finish(result);
    formats::write_results(folder, scenario, result, notes);
    return ExitStatus::done;
  });
}
