// Runs a scenario on each backend, into a folder, and tells the user how it went.
#pragma once

#include "weir/cli/scenario_options.h"
#include "weir/experiments/verdict.h"
#include "weir/formats/run_folder.h"

namespace weir::cli {

// Refuses a run whose resolved scenario.yaml would replace one that a person wrote.
void protect_input(const std::filesystem::path& folder);

formats::StoredRun run_simulation(const formats::LoadedScenario& loaded,
                                  const std::filesystem::path& folder);

// Throws InputError if no lab could hold it.
void require_lab_size(const Scenario& scenario);
formats::StoredRun run_in_lab(const formats::LoadedScenario& loaded, const LabRequest& request,
                              const std::filesystem::path& folder);

// What an earlier lab run may have left in `output / folder`, relative to `output`.
std::vector<std::filesystem::path> earlier_lab_files(const std::filesystem::path& output,
                                                     const std::filesystem::path& folder);

std::vector<const formats::Metrics*> metrics_of(const std::vector<formats::StoredRun>& runs);

// Prints the figures and the verdict, and gives the exit status.
ExitStatus present(const std::vector<formats::StoredRun>& runs, const Scenario& scenario,
                   const std::filesystem::path& where);

}  // namespace weir::cli
