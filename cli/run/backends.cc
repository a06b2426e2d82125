#include "weir/cli/run/backends.h"

#include <fmt/format.h>
#include <malloc.h>

#include <csignal>
#include <utility>

#include "weir/formats/progress_line.h"
#include "weir/formats/run_record.h"
#include "weir/formats/simulator_main.h"
#include "weir/lab/session/run_lab.h"
#include "weir/lab/testbed/machine.h"
#include "weir/lab/testbed/requirements.h"
#include "weir/os/cores.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

// A simulation ends by itself, stalls included; this only keeps the wait from being endless.
constexpr std::chrono::days kSimulationTimeout{30};

void write_scenario(const formats::LoadedScenario& loaded, const fs::path& folder) {
  fs::create_directories(folder);
  os::write_file(folder / formats::kScenarioFile, loaded.resolved);
}

os::Process start_simulator(const formats::LoadedScenario& loaded, std::vector<std::string> command,
                            const fs::path& folder) {
  write_scenario(loaded, folder);
  ::malloc_trim(0);  // what reading the scenario took, since this process now only waits
  return os::Process({.arguments = std::move(command), .shares_terminal = true});
}

formats::StoredRun await_simulator(const os::Process& simulator, const fs::path& folder) {
  const int status = simulator.wait(os::Deadline(kSimulationTimeout), "the simulation");
  if (status == static_cast<int>(ExitStatus::bad_input))
    throw InputError("the simulation could not start");
  if (status == static_cast<int>(ExitStatus::machine_lacks))
    throw MissingFeature("the simulation cannot run on this machine");
  if (status == static_cast<int>(ExitStatus::run_failed))
    throw RunError("the simulation could not go on");
  if (status != 0) {
    throw RunError(fmt::format("the simulator ended with status {}{}", status,
                               status == 128 + SIGKILL ? "; it may have run out of memory" : ""));
  }
  return formats::read_run(folder);
}

}  // namespace

formats::StoredRun run_simulation(const formats::LoadedScenario& loaded,
                                  const experiments::Simulator& simulator, const fs::path& folder) {
  return await_simulator(
      start_simulator(loaded, simulator.command(folder, os::usable_cores()), folder), folder);
}

InterruptibleRun run_interruptible_simulation(const formats::LoadedScenario& loaded,
                                              const experiments::Simulator& simulator,
                                              const fs::path& folder) {
  std::vector<std::string> command = simulator.command(folder, os::usable_cores());
  command.emplace_back(formats::kKeepPartial);
  const os::Process process = start_simulator(loaded, std::move(command), folder);
  try {
    return {await_simulator(process, folder), std::nullopt};
  } catch (const os::Interrupted& interrupted) {
    if (interrupted.signal != SIGINT && interrupted.signal != SIGTERM) throw;
    ::kill(process.pid(), interrupted.signal);  // which only a terminal has sent to both
    // `timeout` signals its child and then its group, and that is one request.
    process.await_exit(std::chrono::milliseconds(200));
    os::clear_interrupt();
    if (process.wait(os::Deadline(kSimulationTimeout), "the figures so far") != 0) throw;
    return {formats::read_run(folder), interrupted};
  }
}

void require_lab_support(const Scenario& scenario, const lab::DataPath& data_path) {
  if (const auto obstacle = lab::scenario_obstacle(scenario, data_path))
    throw InputError(*obstacle);
}

void require_lab_machine() {
  if (const auto obstacle = lab::machine_obstacle())
    throw MissingFeature("the lab cannot run here: " + *obstacle);
}

std::unique_ptr<lab::LabFolder> claim_lab(const std::string& name, const fs::path& output) {
  auto folder = std::make_unique<lab::LabFolder>(name, false);
  folder->record.staging = fs::absolute(output);
  folder->save_record();
  return folder;
}

formats::StoredRun run_in_lab(const formats::LoadedScenario& loaded, const LabRequest& request,
                              const lab::LabFolder& lab, const fs::path& folder) {
  formats::RunNotes notes("lab");
  formats::ProgressLine line("lab");
  write_scenario(loaded, folder);
  lab::LabOptions options = request.options;
  if (request.picks_engine_io) options.data_path.engine = lab::fastest_engine_io(loaded.scenario);
  if (request.capture) options.capture_folder = folder / formats::kCaptureFolder;
  // On the machine's own files, so that a command finds and writes what its user could.
  if (loaded.scenario.has_commands() && !options.containers)
    options.containers = {lab::Runtime::namespaces};
  options.command_output_file = [&](size_t workload, NodeId host) {
    return folder / formats::command_output_file(loaded.scenario, workload, host);
  };
  if (!options.stays_up) {
    options.on_progress.hear = [&](const Progress& progress) {
      line.note(progress);
      line.refresh();
      return true;
    };
  }
  lab::LabOutcome outcome = lab::run_lab(loaded.scenario, loaded.resolved, lab, options);
  line.finish(outcome.result);
  if (outcome.recordings)
    os::write_file(folder / formats::kRecordingFile,
                   formats::with_recordings(loaded, *outcome.recordings));
  notes.versions = std::move(outcome.versions);
  notes.counters = std::move(outcome.counters);
  notes.lab = std::move(outcome.setup);
  formats::write_results(folder, loaded.scenario, outcome.result, notes);
  return formats::read_run(folder);
}

}  // namespace weir::cli
