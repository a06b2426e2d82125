#include "weir/cli/common/force_option.h"
#include "weir/cli/lab/commands.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/command_view.h"
#include "weir/cli/run/run_output.h"
#include "weir/cli/run/verdict_view.h"

namespace weir::cli {

ExitStatus lab_run_command(const Command& self, const Arguments& arguments) {
  po::options_description options = lab_run_options();
  options.add_options()("clock", text_value("KIND")->default_value("lockstep"),
                        "lockstep, which waits for every part; or wall, which does not");
  add_slowdown_option(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1);
  if (!parsed) return ExitStatus::done;
  const formats::LoadedScenario loaded = load_scenario(*parsed);
  LabRequest request = lab_request(*parsed, name_for_a_run());
  request.options.on_wall_clock =
      parsed->choice("clock", std::to_array<std::string_view>({"lockstep", "wall"})) == 1;
  if (request.options.slowdown && !request.options.on_wall_clock) {
    throw InputError("--slowdown has no effect in lockstep; add --clock wall, or leave it out");
  }
  if (!request.options.interventions.empty() && request.options.on_wall_clock) {
    throw InputError("--exec stops the clock, which the wall clock cannot do; use `weir lab exec`");
  }
  const std::filesystem::path output = output_folder(*parsed);
  require_lab_support(loaded.scenario, request.options.data_path);
  require_lab_machine();

  os::OutputFolder staged =
      run_output(output, run_files(loaded.scenario, "", request.capture), force_of(*parsed));
  const auto lab = claim_lab(request.name, output);
  const std::vector runs{run_in_lab(loaded, request, *lab, staged.path())};
  staged.publish();
  return print_results(runs, judge(runs, loaded.scenario), output / formats::kResultFile,
                       command_output(loaded.scenario, output));
}

}  // namespace weir::cli
