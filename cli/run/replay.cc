#include "weir/experiments/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "weir/cli/common/force_option.h"
#include "weir/cli/common/printable.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/run/engine_options.h"
#include "weir/cli/run/run_output.h"
#include "weir/experiments/figures.h"
#include "weir/experiments/runs/scenario_code.h"
#include "weir/formats/run_record.h"
#include "weir/os/files.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

constexpr size_t kDifferencesShown = 20;

// A run folder looks like data, and so is passed around with less care than a scenario.
void refuse_code(const fs::path& file, const Scenario& scenario) {
  const std::vector<std::string> code = experiments::code_run_by(scenario);
  if (code.empty()) return;
  throw InputError(
      printable(fmt::format("{} would run {}; read that file, and if you trust it, add --run-code",
                            file.string(), fmt::join(code, " and "))));
}

// Another run may take the stored one's place before the replay has ended.
fs::path copy_of_run(const fs::path& folder, const fs::path& copy) {
  fs::create_directories(copy);
  for (const fs::path& name : formats::possible_files_of_run()) {
    if (fs::exists(folder / name)) fs::copy_file(folder / name, copy / name);
  }
  return copy;
}

// On the engine that made it, unless another is named. Nothing for a lab's run.
std::optional<experiments::Simulator> simulator_to_replay(const formats::StoredRun& stored,
                                                          const Scenario& scenario,
                                                          experiments::EngineRequest request) {
  if (stored.metrics.backend() != "sim") return std::nullopt;
  if (!request.engine) request.engine = formats::recorded_engine(stored.folder);
  return experiments::simulator_for(scenario, request);
}

formats::StoredRun run_again(const formats::LoadedScenario& loaded,
                             const std::optional<experiments::Simulator>& simulator,
                             const fs::path& output, const fs::path& folder) {
  if (simulator) return run_simulation(loaded, *simulator, folder);
  const LabRequest request{.name = name_for_a_run()};
  return run_in_lab(loaded, request, *claim_lab(request.name, output), folder);
}

bool is_the_same(const formats::StoredRun& stored, const formats::StoredRun& again) {
  const std::vector<std::string> differences = experiments::list_differences(stored, again);
  const std::string backend = experiments::backend_title(stored.metrics);
  if (differences.empty()) {
    fmt::print("The {} gives the same result.\n", backend);
    if (const std::vector<std::string> absent = experiments::list_absent_files(stored);
        !absent.empty())
      fmt::print("Not compared, since the stored run lacks them: {}.\n", fmt::join(absent, ", "));
    return true;
  }
  fmt::print("The {} gives a different result:\n", backend);
  for (size_t i = 0; i < std::min(differences.size(), kDifferencesShown); ++i)
    fmt::print("  {}\n", printable(differences[i]));
  if (differences.size() > kDifferencesShown)
    fmt::print("  and {} more\n", differences.size() - kDifferencesShown);
  for (const std::string& line : experiments::list_new_versions(stored, again))
    fmt::print("Note that {}.\n", line);
  if (backend == "lab")
    fmt::print("What --exec or `weir lab fault` did in the stored run is not replayed.\n");
  return false;
}

}  // namespace

ExitStatus replay_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("output,o", text_value("DIR"), "keep the new run here")(
      "run-code", "run any program that the stored scenario names");
  add_engine_options(options, "the one that made the run");
  add_force_option(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1, "run");
  if (!parsed) return ExitStatus::done;
  const fs::path given = parsed->files.front();
  const os::Force force = force_of(*parsed, parsed->has("output"));
  const experiments::EngineRequest engine = engine_request(*parsed);
  std::optional hold = formats::hold_runs(given);
  std::vector<formats::StoredRun> runs = formats::read_runs(given);
  if (runs.empty())
    throw InputError(
        fmt::format("{} holds no run; give the folder that -o named, or one under a sweep's runs/",
                    given.string()));
  if ((engine.engine || engine.threads) && runs.front().metrics.backend() != "sim")
    throw InputError("--engine and --threads have no effect on a lab's run; leave them out");
  const os::TemporaryFolder scratch("weir-");
  const fs::path output = parsed->text("output").value_or(scratch.path() / "again");
  // Each is read once, so that what runs is what was checked.
  std::vector<formats::LoadedScenario> scenarios;
  std::vector<std::optional<experiments::Simulator>> simulators;
  std::vector<fs::path> places;  // within the output
  std::vector<fs::path> planned;
  for (formats::StoredRun& run : runs) {
    experiments::check_repeatable(run);
    const fs::path& place = places.emplace_back(run.folder == given ? "" : run.folder.filename());
    // A run there replaces those in its sim/ and lab/ too.
    for (const char* inner : {".", "sim", "lab"}) {
      if (std::error_code absent; fs::equivalent(output / inner, run.folder, absent))
        throw InputError("-o would replace the stored run; choose another folder");
    }
    const fs::path file = run.folder / formats::kScenarioFile;
    const Scenario& scenario = scenarios.emplace_back(formats::load_scenario(file)).scenario;
    std::ranges::move(run_files(scenario, place), std::back_inserter(planned));
    if (!parsed->has("run-code")) refuse_code(file, scenario);
    run.folder = copy_of_run(run.folder, scratch.path() / "stored" / place);
    if (simulators.emplace_back(simulator_to_replay(run, scenario, engine))) continue;
    require_lab_support(scenario);
    require_lab_machine();
  }
  hold.reset();

  os::OutputFolder staged = run_output(output, planned, force);
  bool are_the_same = true;
  for (size_t i = 0; i < runs.size(); ++i) {
    const fs::path folder = staged.path() / places[i];
    are_the_same &= is_the_same(runs[i], run_again(scenarios[i], simulators[i], output, folder));
  }
  staged.publish();
  if (!are_the_same) {
    fmt::print("\n{}\n", parsed->has("output")
                             ? fmt::format("See {} for the new run.", output.string())
                             : "Add -o DIR to keep the new run.");
  }
  return are_the_same ? ExitStatus::done : ExitStatus::check_failed;
}

}  // namespace weir::cli
