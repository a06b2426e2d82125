#include "weir/cli/common/force_option.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/run/run_output.h"
#include "weir/cli/run/verdict_view.h"

namespace weir::cli {

ExitStatus sim_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = parse(self, arguments, scenario_options(), 1);
  if (!parsed) return ExitStatus::done;
  const formats::LoadedScenario loaded = load_scenario(*parsed);
  const std::filesystem::path output = output_folder(*parsed);

  os::OutputFolder staged = run_output(output, run_files(), force_of(*parsed));
  const std::vector runs{run_simulation(loaded, staged.path())};
  staged.publish();
  return present(runs, judge(runs, loaded.scenario), output / formats::kResultFile);
}

}  // namespace weir::cli
