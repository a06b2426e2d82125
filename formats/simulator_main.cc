#include "weir/formats/simulator_main.h"

#include <fmt/format.h>

#include "weir/formats/progress_line.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/entry_point.h"

namespace weir::formats {

int simulator_main(std::span<char*> arguments, size_t expected, EngineKind engine,
                   const Simulate& simulate) {
  return os::run_main([&] {
    if (arguments.size() != expected)
      throw InputError("this program is started by weir; use `weir sim`");
    const std::filesystem::path folder = arguments.front();
    RunNotes notes("sim");
    notes.engine = engine;
    const Scenario scenario = load_scenario(folder / kScenarioFile).scenario;
    ProgressLine line("simulation");
    const RunResult result = simulate(scenario, std::ref(line), notes);
    line.finish(result, engine == EngineKind::ns3 ? " in ns-3"
                        : notes.threads > 1       ? fmt::format(" on {} threads", notes.threads)
                                                  : "");
    write_results(folder, scenario, result, notes);
    return ExitStatus::done;
  });
}

}  // namespace weir::formats
