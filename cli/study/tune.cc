#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "weir/cli/common/force_option.h"
#include "weir/cli/run/verdict_view.h"
#include "weir/cli/study/commands.h"
#include "weir/cli/study/trial_options.h"
#include "weir/experiments/repeated_notes.h"
#include "weir/experiments/text_table.h"
#include "weir/experiments/tuning/static_search.h"
#include "weir/experiments/wording.h"
#include "weir/os/files.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

constexpr size_t kRowsShown = 8;

struct ScoreTable {
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> failures{};

  void add(const std::string& title, const experiments::Score& score) {
    if (!score.failure.empty()) {
      rows.push_back({title, "-", "-", "-", "failed"});
      failures.push_back(score.failure);
      return;
    }
    const experiments::Estimate goal = experiments::estimate(score.goals);
    rows.push_back(
        {title,
         score.goals.size() > 1 ? fmt::format("{:.1f} \u00b1 {:.1f}", goal.mean, goal.margin)
                                : fmt::format("{:.1f}", goal.mean),
         fmt::format("{:.0f}", 100 * score.delay), fmt::format("{:.0f}", 100 * score.pauses),
         score.meets_objective() ? "met" : "missed"});
  }
};

// The first of a table looks like a gain, and need not be one.
std::string_view against_own(const std::string& goal, const experiments::Score& own,
                             const experiments::Score& best) {
  using experiments::Finding;
  if (!own.failure.empty()) return "";
  if (!own.meets_objective()) return " The scenario's own policy misses it.";
  const Finding finding =
      experiments::compare_means(experiments::figure_for(goal), own.goals, best.goals).finding;
  return finding == Finding::lower    ? " It is better than the scenario's own policy."
         : finding == Finding::higher ? " The scenario's own policy is better."
         : finding == Finding::same
             ? " The scenario's own policy is as good."
             : " The seeds are too few to tell it from the scenario's own policy.";
}

std::string answer_of_search(const Scenario& scenario, const experiments::Candidate& best,
                             const experiments::Score& own) {
  const experiments::Figure goal = experiments::figure_for(scenario.goal);
  const std::string setting =
      fmt::format("'{}', with a mean {} of {} over {}.", describe(scenario, best), goal.name(),
                  goal.with_unit(experiments::rounded(best.score.goal())),
                  experiments::counted(best.score.goals.size(), "seed"));
  if (!best.score.meets_objective())
    return "No static setting meets the objective. The nearest is " + setting;
  return fmt::format("The best static setting that meets the objective is {}{}", setting,
                     against_own(scenario.goal, own, best.score));
}

experiments::Levers levers_of(const Parsed& parsed) {
  constexpr std::array<std::string_view, 3> kLeverNames{"thresholds", "nics", "paths"};
  std::array<bool, kLeverNames.size()> is_chosen{};
  Arguments words;
  boost::split(words, *parsed.text("levers"), boost::is_any_of(","));
  for (const std::string& word : words) is_chosen[choose("lever", word, kLeverNames)] = true;
  return {is_chosen[0], is_chosen[1], is_chosen[2]};
}

}  // namespace

ExitStatus tune_command(const Command& self, const Arguments& arguments) {
  po::options_description options = trial_options(5);
  options.add_options()("output,o", text_value("POLICY.yaml")->required(),
                        "write the best policy here")(
      "levers", text_value("LIST")->default_value("thresholds,nics,paths"),
      "what the search may change");
  add_force_option(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1);
  if (!parsed) return ExitStatus::done;
  const size_t seeds = seed_count(*parsed);
  const experiments::Levers levers = levers_of(*parsed);
  experiments::Trials trials(parsed->files.front(), overrides_of(*parsed),
                             trial_settings(*parsed, "searching"));
  if (experiments::simulator_for(trials.scenario(), engine_request(*parsed)).engine ==
      formats::EngineKind::ns3)
    fmt::print(stderr, "ns-3 makes the runs{}.\n",
               parsed->has("fast") ? ", and skips no packets" : "");
  const fs::path file = *parsed->text("output");
  const os::OutputFile output(file, {"policy", "from an earlier search"}, force_of(*parsed));
  os::require_writable_folder(fs::absolute(file).parent_path());

  const experiments::Score own = trials.score({{}}, seeds).front();
  const std::vector<experiments::Candidate> ranked =
      experiments::search_static(trials, seeds, levers);
  const Scenario& scenario = trials.scenario();
  const experiments::Candidate& best = ranked.front();
  if (!best.score.failure.empty())
    throw RunError("no setting gave a valid run: " + best.score.failure);

  const bool met = best.score.meets_objective();
  const std::string header = fmt::format(
      "# Found by weir tune: {} over seeds {} to {}{}.\n",
      met ? "the best that meets the objective" : "the nearest to the objective", scenario.seed,
      scenario.seed + seeds - 1, scenario.is_fast ? ", in fast runs" : "");
  output.write(header + formats::policy_file_of(trials.load(best.overrides)));

  ScoreTable table{{{"Kmin-Kmax, as drain times", experiments::figure_for(scenario.goal).title(),
                     "delay (% of bound)", "pauses (% of bound)", "objective"}}};
  for (size_t i = 0; i < std::min(kRowsShown, ranked.size()); ++i)
    table.add(describe(scenario, ranked[i]), ranked[i].score);
  table.add("the scenario's own policy", own);
  experiments::Verdict verdict{.status = met ? ExitStatus::done : ExitStatus::check_failed,
                               .sentence = answer_of_search(scenario, best, own),
                               .warnings = experiments::each_note_once(table.failures)};
  if (scenario.is_fast) {
    verdict.sentence += fmt::format(" These were fast runs, which {}.",
                                    experiments::what_was_skipped(trials.shares_skipped()));
  }
  return print_verdict(
      verdict, {experiments::text_table(table.rows, 1)},
      fmt::format("The first is in {}. Try it with {}.", file.string(),
                  command_to_try("compare", {parsed->files.front(), file.string()})));
}

}  // namespace weir::cli
