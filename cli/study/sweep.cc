#include <fmt/format.h>

#include "weir/cli/common/force_option.h"
#include "weir/cli/run/verdict_view.h"
#include "weir/cli/study/commands.h"
#include "weir/cli/study/study_tables.h"
#include "weir/cli/study/sweep_options.h"
#include "weir/experiments/report/page.h"
#include "weir/experiments/slurm/task_file.h"
#include "weir/experiments/sweep/summary.h"
#include "weir/formats/text/text.h"

namespace weir::cli {
namespace {

experiments::Plan plan_sweep(const Parsed& parsed) {
  const std::filesystem::path file = parsed.files.front();
  const std::string text = formats::read_text_file(file);
  const Arguments common = overrides_of(parsed);
  experiments::Design design{file.filename(), {}, seed_count(parsed)};
  for (const std::string& axis : parsed.list("vary")) {
    const std::string& key = design.axes.emplace_back(experiments::parse_axis(axis)).key;
    if (std::ranges::any_of(common,
                            [&](const std::string& set) { return set.starts_with(key + '='); }))
      throw InputError(fmt::format("{} is both set and varied; keep one", key));
  }
  return experiments::make_plan(design, engine_request(parsed), [&](size_t setting) {
    Arguments overrides = common;
    for (size_t axis = 0; axis < design.axes.size(); ++axis)
      overrides.push_back(design.axes[axis].key + '=' + design.value(setting, axis));
    // A whole mapping, such as a policy, comes before the keys inside it.
    std::ranges::stable_sort(overrides, {}, [](const std::string& set) {
      return std::ranges::count(set.substr(0, set.find('=')), '.');
    });
    return formats::parse_scenario(text, file, overrides);
  });
}

}  // namespace

ExitStatus sweep_command(const Command& self, const Arguments& arguments) {
  po::options_description options = sweep_options(1);
  options.add_options()("vary", po::value<Arguments>()->value_name("KEY=VALUES"),
                        "a list, as in A,B,C; or a range, as in 1..8, 100KB..1MB:100KB or "
                        "25KB..1600KB:x2. Several make a grid")(
      "output,o", text_value("DIR")->required(),
      "the sweep's folder; runs that it has are not made again");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1);
  if (!parsed) return ExitStatus::done;
  const experiments::Executor executor = executor_of(*parsed);
  const experiments::Plan plan = plan_sweep(*parsed);
  experiments::Sweep sweep(output_folder(*parsed), keeps_details(*parsed), force_of(*parsed));
  const experiments::SweepResults results = sweep.run(plan, executor, restores_details(*parsed));
  sweep.write_report(results);

  const std::vector<experiments::SettingSummary> ranked = experiments::rank_settings(results);
  const std::filesystem::path folder = output_folder(*parsed);
  return print_verdict(experiments::judge_sweep(results, ranked), {ranking_table(results, ranked)},
                       fmt::format("See {} for plots and {} for every run.",
                                   (folder / experiments::kReportFile).string(),
                                   (folder / experiments::kResultsFile).string()));
}

ExitStatus sweep_task_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed =
      parse(self, arguments, po::options_description("Options", 100), 1, "file");
  if (!parsed) return ExitStatus::done;
  experiments::run_task(parsed->files.front());
  return ExitStatus::done;
}

}  // namespace weir::cli
