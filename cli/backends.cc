#include "weir/cli/backends.h"

#include <fmt/format.h>

#include <csignal>

#include "weir/experiments/figures.h"
#include "weir/formats/progress_line.h"
#include "weir/lab/requirements.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

// A simulation ends by itself, stalls included; this only keeps the wait from being endless.
constexpr std::chrono::days kSimulationPatience{30};
constexpr std::string_view kCaptureFolder = "pcap";

fs::path write_scenario(const formats::LoadedScenario& loaded, const fs::path& folder) {
  fs::create_directories(folder);
  fs::path file = folder / formats::kScenarioFile;
  os::write_file(file, loaded.resolved);
  return file;
}

}  // namespace

void protect_input(const fs::path& folder) {
  const fs::path file = folder / formats::kScenarioFile;
  std::error_code unreadable;
  if (fs::exists(file, unreadable) && !fs::exists(folder / formats::kResultFile, unreadable)) {
    throw InputError(file.string() +
                     " is not from an earlier run, and would be replaced; choose another folder");
  }
}

formats::StoredRun run_simulation(const formats::LoadedScenario& loaded, const fs::path& folder) {
  write_scenario(loaded, folder);
  const int status = os::Process({.arguments = {os::helper_program("weir-sim"), folder}})
                         .wait(os::Deadline(kSimulationPatience), "the simulation");
  if (status != 0) {
    throw RunError(fmt::format("the simulator ended with status {}{}", status,
                               status == 128 + SIGKILL ? "; it may have run out of memory" : ""));
  }
  return formats::read_run(folder);
}

void require_lab_size(const Scenario& scenario) {
  if (const auto obstacle = lab::size_obstacle(scenario)) throw InputError(*obstacle);
}

formats::StoredRun run_in_lab(const formats::LoadedScenario& loaded, const LabRequest& request,
                              const fs::path& folder) {
  formats::RunNotes notes("lab");
  formats::ProgressLine line("lab");
  lab::LabOutcome outcome = lab::run_lab(
      loaded.scenario,
      {.scenario_file = write_scenario(loaded, folder),
       .capture_folder = request.capture ? std::optional(folder / kCaptureFolder) : std::nullopt,
       .interventions = request.interventions,
       .on_progress = std::ref(line)});
  line.finish(outcome.result);
  notes.versions = std::move(outcome.versions);
  notes.counters = std::move(outcome.counters);
  formats::write_results(folder, loaded.scenario, outcome.result, notes);
  return formats::read_run(folder);
}

std::vector<fs::path> earlier_lab_files(const fs::path& output, const fs::path& folder) {
  std::vector<fs::path> files;
  // Without a result beside them, they are not ours.
  if (!fs::exists(output / folder / formats::kResultFile)) return files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(output / folder / kCaptureFolder, absent)) {
    if (entry.path().extension() == ".pcap") {
      files.push_back(folder / kCaptureFolder / entry.path().filename());
    }
  }
  files.push_back(folder / kCaptureFolder);
  for (const std::string_view name : formats::kRunFolderFiles) files.push_back(folder / name);
  files.push_back(folder);
  return files;
}

std::vector<const formats::Metrics*> metrics_of(const std::vector<formats::StoredRun>& runs) {
  std::vector<const formats::Metrics*> metrics;
  metrics.reserve(runs.size());
  for (const formats::StoredRun& run : runs) metrics.push_back(&run.metrics);
  return metrics;
}

ExitStatus present(const std::vector<formats::StoredRun>& runs, const Scenario& scenario,
                   const fs::path& where) {
  const experiments::Verdict verdict = experiments::judge(metrics_of(runs), scenario.expectations);
  fmt::print("\n{}\n{} See {}\n", experiments::figure_table(metrics_of(runs)), verdict.sentence,
             where.string());
  std::fflush(stdout);
  for (const std::string& warning : verdict.warnings) fmt::print(stderr, "warning: {}\n", warning);
  for (const std::string& problem : verdict.problems) fmt::print(stderr, "weir: {}\n", problem);
  return verdict.status;
}

}  // namespace weir::cli
