#include <fmt/format.h>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/suite_tables.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/study/trial_options.h"

namespace weir::bench {
namespace {

using experiments::Trials;

std::string name_of(const std::string& file) { return std::filesystem::path(file).stem(); }

ExitStatus rank_in_both(const Parsed& parsed, size_t seeds) {
  cli::require_lab_machine();
  std::vector<experiments::Overrides> variants;
  variants.reserve(kRankedContenders);
  for (size_t i = 0; i < kRankedContenders; ++i) variants.push_back(contenders()[i].overrides);
  fmt::print("{}", ranking_header());
  bool agrees = true;
  for (const std::string& file : parsed.files) {
    Trials::Options options = cli::trial_settings(parsed, name_of(file));
    Trials simulated(file, cli::overrides_of(parsed), options);
    options.in_lab = true;
    Trials live(file, cli::overrides_of(parsed), options);
    const Ranking ranking =
        compare_rankings(name_of(file), live.scenario().goal, simulated.score(variants, seeds),
                         live.score(variants, seeds));
    fmt::print("{}", ranking.table_rows);
    std::fflush(stdout);
    agrees &= ranking.agrees;
  }
  if (!agrees)
    throw Error(ExitStatus::check_failed,
                "the lab does not rank the policies as the simulation does");
  return ExitStatus::done;
}

}  // namespace

ExitStatus tuners_command(const Command& self, const Arguments& arguments) {
  po::options_description options = cli::trial_options(10);
  options.add_options()("lab",
                        "instead, see whether the lab ranks four policies as the simulation does");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, -1);
  if (!parsed) return ExitStatus::done;
  const size_t seeds = cli::seed_count(*parsed);
  if (seeds < 2) throw InputError("one seed gives no confidence interval; use --seeds 2 or more");
  const bool in_lab = parsed->has("lab");
  // So that a mistake in the last file does not cost the time of the others.
  for (const std::string& file : parsed->files) {
    const Scenario scenario = formats::load_scenario(file, cli::overrides_of(*parsed)).scenario;
    if (in_lab) cli::require_lab_support(scenario);
  }
  if (in_lab) return rank_in_both(*parsed, seeds);

  std::vector<SuiteEntry> entries;
  for (const std::string& file : parsed->files) {
    Trials trials(file, cli::overrides_of(*parsed), cli::trial_settings(*parsed, name_of(file)));
    entries.push_back(run_suite_entry(name_of(file), trials, seeds));
    fmt::print(stderr, "{} is done: {} of {}\n", name_of(file), entries.size(),
               parsed->files.size());
  }
  fmt::print("{}", suite_tables(entries));
  return ExitStatus::done;
}

}  // namespace weir::bench
