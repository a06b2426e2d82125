// Runs a scenario on each backend, into a folder.
#pragma once

#include <optional>

#include "weir/cli/common/scenario_options.h"
#include "weir/cli/run/lab_options.h"
#include "weir/experiments/runs/simulator.h"
#include "weir/formats/run_folder.h"
#include "weir/lab/state/lab_folder.h"
#include "weir/os/wait.h"

namespace weir::cli {

formats::StoredRun run_simulation(const formats::LoadedScenario& loaded,
                                  const experiments::Simulator& simulator,
                                  const std::filesystem::path& folder);

struct InterruptibleRun {
  formats::StoredRun run;
  std::optional<os::Interrupted> interruption;  // to throw, once the run is safe
};
// The first Ctrl-C or SIGTERM ends it with the figures so far, and the second at once.
InterruptibleRun run_interruptible_simulation(const formats::LoadedScenario& loaded,
                                              const experiments::Simulator& simulator,
                                              const std::filesystem::path& folder);

// These throw InputError if only the simulator can run it, and MissingFeature.
void require_lab_support(const Scenario& scenario, const lab::DataPath& data_path = {});
void require_lab_machine();
// It notes `output`, for `weir lab down` to clear of staging should this process be killed.
std::unique_ptr<lab::LabFolder> claim_lab(const std::string& name,
                                          const std::filesystem::path& output);
formats::StoredRun run_in_lab(const formats::LoadedScenario& loaded, const LabRequest& request,
                              const lab::LabFolder& lab, const std::filesystem::path& folder);

}  // namespace weir::cli
