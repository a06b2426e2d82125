#include <algorithm>
#include <exception>
#include <functional>
#include <optional>

#include "weir/cli/common/force_option.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/command_view.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/run/run_output.h"
#include "weir/cli/run/verdict_view.h"
#include "weir/experiments/report/page.h"
#include "weir/experiments/report/report.h"
#include "weir/formats/run_record.h"
#include "weir/lab/testbed/machine.h"
#include "weir/os/files.h"
#include "weir/os/wait.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

struct MissingRun {
  std::string why;
  ExitStatus status = ExitStatus::run_failed;
  std::optional<os::Interrupted> interruption{};
};

// However the second run of a pair ends, the first is still to be published.
std::optional<MissingRun> attempt(const std::string& backend,
                                  const std::function<void()>& run) try {
  run();
  return std::nullopt;
} catch (const os::Interrupted& interrupted) {
  os::clear_interrupt();
  return MissingRun{"the " + backend + " was interrupted", ExitStatus::run_failed, interrupted};
} catch (const Error& error) {
  return MissingRun{"the " + backend + " failed: " + error.what(), error.status()};
} catch (const std::exception& error) {
  return MissingRun{"the " + backend + " failed: " + error.what()};
}

std::vector<fs::path> files_of_pair(const Scenario& scenario, bool is_captured) {
  std::vector<fs::path> files = run_files(scenario, "sim");
  std::ranges::move(run_files(scenario, "lab", is_captured), std::back_inserter(files));
  files.emplace_back(experiments::kReportFile);
  return files;
}

void publish_pair(os::OutputFolder& staged, const fs::path& scenario_file,
                  const std::vector<formats::StoredRun>& runs) {
  const std::string page = experiments::run_report(scenario_file.filename(), runs);
  os::write_file(staged.path() / experiments::kReportFile,
                 os::content_of(page, experiments::report_kind()));
  staged.publish();
}

// Here the lab comes first, since the simulation plays back what it records.
ExitStatus run_and_replay(const Parsed& parsed, const formats::LoadedScenario& loaded,
                          const LabRequest& request, os::OutputFolder& staged) {
  require_lab_machine();
  const fs::path output = output_folder(parsed);
  const fs::path in_lab = staged.path() / "lab";
  std::vector runs{run_in_lab(loaded, request, *claim_lab(request.name, output), in_lab)};
  const bool is_recorded = fs::exists(in_lab / formats::kRecordingFile);
  const std::optional<MissingRun> missing = attempt("simulation", [&] {
    if (!is_recorded) return;
    runs.insert(runs.begin(),
                run_simulation(formats::load_scenario(in_lab / formats::kRecordingFile),
                               {formats::EngineKind::ns3}, staged.path() / "sim"));
  });
  experiments::Verdict verdict = judge(runs, loaded.scenario);
  if (runs.size() == 1) {
    fs::remove_all(staged.path() / "sim");
    verdict.sentence += " Nothing was replayed.";
    if (missing) verdict.problems.push_back(missing->why);
  }
  publish_pair(staged, parsed.files.front(), runs);
  const ExitStatus status = print_results(runs, verdict, output / experiments::kReportFile,
                                          command_output(loaded.scenario, output / "lab"));
  if (missing && missing->interruption) throw os::Interrupted{*missing->interruption};
  return runs.size() == 2 ? status : ExitStatus::run_failed;
}

}  // namespace

ExitStatus run_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = parse(self, arguments, lab_run_options(), 1);
  if (!parsed) return ExitStatus::done;
  const formats::LoadedScenario loaded = load_scenario(*parsed);
  const LabRequest request = lab_request(*parsed, name_for_a_run());
  const fs::path output = output_folder(*parsed);
  require_lab_support(loaded.scenario, request.options.data_path);

  os::OutputFolder staged =
      run_output(output, files_of_pair(loaded.scenario, request.capture), force_of(*parsed));
  if (loaded.scenario.has_commands()) return run_and_replay(*parsed, loaded, request, staged);
  const std::optional<std::string> obstacle = lab::machine_obstacle();
  const auto lab = obstacle ? nullptr : claim_lab(request.name, output);
  std::vector runs{run_simulation(loaded, {formats::EngineKind::ns3}, staged.path() / "sim")};
  const std::optional<MissingRun> missing =
      obstacle ? MissingRun{"the lab was left out: " + *obstacle, ExitStatus::machine_lacks}
               : attempt("lab", [&] {
                   runs.push_back(run_in_lab(loaded, request, *lab, staged.path() / "lab"));
                 });
  experiments::Verdict verdict = judge(runs, loaded.scenario);
  if (missing) {
    fs::remove_all(staged.path() / "lab");
    formats::note_missing_lab(runs.front().folder, missing->why);
    experiments::add_missing_lab(verdict, missing->why);
  }

  publish_pair(staged, parsed->files.front(), runs);

  const ExitStatus status = print_results(runs, verdict, output / experiments::kReportFile);
  if (!missing) return status;
  if (missing->interruption) throw os::Interrupted{*missing->interruption};
  return obstacle && status != ExitStatus::done ? status : missing->status;
}

}  // namespace weir::cli
