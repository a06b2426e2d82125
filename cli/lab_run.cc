#include "weir/cli/backends.h"
#include "weir/lab/requirements.h"
#include "weir/os/files.h"

namespace weir::cli {

ExitStatus lab_run_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = parse(self, arguments, lab_options(), 1);
  if (!parsed) return ExitStatus::done;
  const formats::LoadedScenario loaded = load_scenario(*parsed);
  const LabRequest request = lab_request(*parsed);
  const std::filesystem::path output = output_folder(*parsed);
  protect_input(output);
  require_lab_support(loaded.scenario);
  if (const auto obstacle = lab::machine_obstacle()) {
    throw MissingFeature("the lab cannot run here: " + *obstacle);
  }

  os::StagedFolder staged(output);
  const std::vector runs{run_in_lab(loaded, request, staged.path())};
  staged.publish(earlier_results(output));
  return present(runs, judge(runs, loaded.scenario), output / formats::kResultFile);
}

}  // namespace weir::cli
