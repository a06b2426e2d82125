// Runs a scenario on each backend, into a folder, and tells the user how it went.
#pragma once

#include "weir/cli/scenario_options.h"
#include "weir/experiments/verdict.h"
#include "weir/formats/run_folder.h"

namespace weir::cli {

inline constexpr std::string_view kReportFile = "report.html";

// Refuses a run whose results would replace files that no run wrote.
void protect_input(const std::filesystem::path& folder);

formats::StoredRun run_simulation(const formats::LoadedScenario& loaded,
                                  const std::filesystem::path& folder);

// Throws InputError if only the simulator can run it.
void require_lab_support(const Scenario& scenario);
formats::StoredRun run_in_lab(const formats::LoadedScenario& loaded, const LabRequest& request,
                              const std::filesystem::path& folder);

// The files of earlier runs in this folder, relative to it.
std::vector<std::filesystem::path> earlier_results(const std::filesystem::path& output);

experiments::Verdict judge(const std::vector<formats::StoredRun>& runs, const Scenario& scenario);
// Prints the figures and the verdict, and gives the exit status.
ExitStatus present(const std::vector<formats::StoredRun>& runs, const experiments::Verdict& verdict,
                   const std::filesystem::path& where);

}  // namespace weir::cli
