#include "weir/cli/common/force_option.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/run/engine_options.h"
#include "weir/cli/run/run_output.h"
#include "weir/cli/run/verdict_view.h"

namespace weir::cli {

ExitStatus sim_command(const Command& self, const Arguments& arguments) {
  po::options_description options = scenario_options();
  add_fast_option(options);
  add_engine_options(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1);
  if (!parsed) return ExitStatus::done;
  const formats::LoadedScenario loaded = load_scenario(*parsed);
  const experiments::Simulator simulator =
      experiments::simulator_for(loaded.scenario, engine_request(*parsed));
  const std::filesystem::path output = output_folder(*parsed);

  os::OutputFolder staged = run_output(output, run_files(loaded.scenario), force_of(*parsed));
  const auto [run, interruption] = run_interruptible_simulation(loaded, simulator, staged.path());
  const std::filesystem::path folder = publish_run(staged, run.metrics, output, force_of(*parsed));
  const ExitStatus status =
      print_results({run}, judge({run}, loaded.scenario), folder / formats::kResultFile);
  if (interruption) throw os::Interrupted{*interruption};
  return status;
}

}  // namespace weir::cli
