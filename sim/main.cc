// weir-sim FOLDER exactly|up-to THREADS: runs a scenario on the native engine. It is a process of
// its own so that a sweep outlives a run that crashes or runs out of memory.
#include <algorithm>
#include <string>

#include "weir/formats/simulator_main.h"
#include "weir/sim/simulate.h"

int main(int argc, char** argv) {
  using namespace weir;
  return formats::simulator_main(
      {argv + 1, argv + argc}, 3, formats::EngineKind::native,
      [&](const Scenario& scenario, const ProgressListener& on_progress, formats::RunNotes& notes) {
        const auto count = std::clamp(static_cast<unsigned>(std::stoul(argv[3])), 1U, kMostThreads);
        const Threads threads =
            std::string(argv[2]) == "exactly" ? Threads::exactly(count) : Threads::up_to(count);
        sim::Simulation simulation = sim::simulate_natively(scenario, threads, on_progress);
        notes.threads = simulation.threads_used;
        return std::move(simulation.result);
      });
}
