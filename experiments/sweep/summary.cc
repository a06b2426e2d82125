#include "weir/experiments/sweep/summary.h"

#include <map>
#include <set>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/repeated_notes.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

constexpr size_t kProblemsNamed = 10;

std::optional<Estimate> estimate_metric(const SweepResults& results, size_t setting,
                                        FigureName metric, double scale = 1) {
  const std::vector<double> values = results.values(setting, metric);
  if (values.empty()) return std::nullopt;
  const Estimate found = estimate(values);
  return Estimate{found.mean * scale, found.margin * scale};
}

std::optional<Estimate> estimate_throughput(const SweepResults& results, size_t setting) {
  std::vector<double> rates = results.values(setting, "flows.payload_bytes"_figure);
  const std::vector<double> durations = results.values(setting, "duration_us"_figure);
  if (rates.empty() || durations.empty() || std::ranges::min(durations) == 0) return std::nullopt;
  for (size_t seed = 0; seed < rates.size(); ++seed) rates[seed] *= 8e-3 / durations[seed];
  return estimate(rates);
}

bool are_objectives_mixed(const SweepResults& results) {
  std::set<bool> kinds;
  for (size_t setting = 0; setting < results.design().settings(); ++setting) {
    if (results.has_all_runs(setting)) kinds.insert(count_seeds_met(results, setting).has_value());
  }
  return kinds.size() > 1;
}

// How the best stands against the others that are as well within their bounds.
std::string describe_rivals(const SweepResults& results, size_t best,
                            std::span<const SettingSummary> rivals) {
  if (results.design().seeds == 1)
    return rivals.empty() ? ", on one seed"
                          : ", on one seed, which is too few to tell it from the others";
  const Figure goal = goal_of(results);
  const std::vector<double> own = values_of(results, best, goal);
  std::map<Finding, size_t> counts;
  for (const SettingSummary& rival : rivals)
    ++counts[compare_means(goal, own, values_of(results, rival.setting, goal)).finding];
  std::string text;
  if (const size_t same = counts[Finding::same]; same != 0)
    text += fmt::format("; {} {} as good", counted(same, "other"), same == 1 ? "is" : "are");
  if (const size_t unclear = counts[Finding::too_few_seeds]; unclear != 0)
    text += fmt::format("; {} seeds are too few to tell it from {}", results.design().seeds,
                        counted(unclear, "other"));
  return text;
}

// Settings with a run that failed are not among these, since each of those is listed.
std::string describe_unranked(const SweepResults& results) {
  const Design& design = results.design();
  std::vector<size_t> settings;
  for (size_t setting = 0; setting < design.settings(); ++setting) {
    if (results.has_all_runs(setting) && results.values(setting, design.goal).empty())
      settings.push_back(setting);
  }
  if (settings.empty()) return "";
  return fmt::format(" {} of {} cannot be ranked{} {}: {}.", settings.size(),
                     counted(design.settings(), "setting"),
                     settings.size() == 1 ? "; it is" : ", such as", design.name_of(settings[0]),
                     why_unranked(results, settings[0]));
}

std::string describe_best(const SweepResults& results, std::span<const SettingSummary> ranked) {
  const Design& design = results.design();
  const Figure goal = goal_of(results);
  const SettingSummary& best = ranked.front();
  const std::string value = goal.with_unit(show(best.goal));
  if (design.settings() == 1) {
    return fmt::format("Over {}, the {} is {}{}.", counted(design.seeds, "seed"), goal.name(),
                       value,
                       best.seeds_met.value_or(design.seeds) == design.seeds
                           ? ""
                           : fmt::format(", and the policy misses its objective on {}",
                                         design.seeds - *best.seeds_met));
  }

  const auto rivals =
      static_cast<size_t>(std::ranges::count(ranked, best.tier(), &SettingSummary::tier));
  const bool has_misses = ranked.back().seeds_unexpected != 0;
  const bool has_objective = std::ranges::any_of(
      ranked, [](const SettingSummary& each) { return each.seeds_met.has_value(); });
  const std::string_view bounds = !has_misses     ? "the objective"
                                  : has_objective ? "the objective and the expectations"
                                                  : "the expectations";
  std::string sentence =
      best.tier() != 0 ? fmt::format("No setting meets {}. Of {}", bounds,
                                     rivals == ranked.size() ? "all" : "the nearest")
      : rivals == ranked.size()
          ? "Of " + counted(rivals, "setting")
          : fmt::format("Of the {} in {} settings that {} {}", rivals, design.settings(),
                        rivals == 1 ? "meets" : "meet", bounds);
  sentence +=
      fmt::format(", {} has the lowest {}: {}", design.name_of(best.setting), goal.name(), value);
  return sentence + describe_rivals(results, best.setting, ranked.subspan(1, rivals - 1)) + '.';
}

std::string describe_fast_runs(const SweepResults& results) {
  std::vector<double> shares;
  size_t finished = 0;
  for (const SweepResults::Run& run : results.runs()) {
    finished += run.status <= RunStatus::unmet ? 1 : 0;
    if (const std::optional<double> share = results.value(run, "share_skipped"_figure))
      shares.push_back(*share);
  }
  if (shares.empty()) return "";
  return fmt::format(" {} fast, and {}.",
                     shares.size() == finished
                         ? std::string(finished == 1 ? "The run was" : "The runs were")
                         : fmt::format("{} of {} {}", shares.size(), counted(finished, "run"),
                                       shares.size() == 1 ? "was" : "were"),
                     what_was_skipped(shares));
}

}  // namespace

Figure goal_of(const SweepResults& results) {
  const std::string& goal = results.design().goal;
  return results.sample() ? figure_for(goal, *results.sample()) : figure_for(goal);
}

std::vector<double> values_of(const SweepResults& results, size_t setting, const Figure& figure,
                              bool in_lab) {
  std::vector<double> values = results.values(setting, figure.metric, in_lab);
  for (double& value : values) value *= figure.scale;
  return values;
}

std::string why_unranked(const SweepResults& results, size_t setting) {
  if (!results.has_all_runs(setting)) return "a run has no result";
  const Figure goal = goal_of(results);
  for (const SweepResults::Run& run : results.runs_of(setting)) {
    if (results.value(run, goal.metric) || run.unfinished.empty()) continue;
    return fmt::format("a run was stopped with {} unfinished, and so has no {}",
                       workloads_in_words(run.unfinished), goal.name());
  }
  return "a run has no " + goal.name();
}

std::optional<size_t> count_seeds_met(const SweepResults& results, size_t setting) {
  if (!results.has_all_runs(setting)) return std::nullopt;
  const std::span<const SweepResults::Run> runs = results.runs_of(setting);
  std::vector<std::optional<bool>> met(runs.size());
  for (const auto& [metric, column] : results.columns()) {
    if (!"classes[].objective_met"_figure.covers(metric)) continue;
    for (size_t seed = 0; seed < runs.size(); ++seed) {
      if (const std::optional<double> value = results.value(runs[seed], metric))
        met[seed] = met[seed].value_or(true) && *value != 0;
    }
  }
  if (std::ranges::none_of(met, [](std::optional<bool> each) { return each.has_value(); }))
    return std::nullopt;
  return static_cast<size_t>(std::count(met.begin(), met.end(), true));
}

std::string show(const std::optional<Estimate>& estimate) {
  if (!estimate) return "-";
  if (estimate->margin <= std::abs(estimate->mean) * 1e-9) return rounded(estimate->mean);
  return fmt::format("{} \u00b1 {}", rounded(estimate->mean), rounded(estimate->margin, 2));
}

std::vector<SettingSummary> rank_settings(const SweepResults& results) {
  const Figure goal = goal_of(results);
  std::vector<SettingSummary> ranked;
  for (size_t setting = 0; setting < results.design().settings(); ++setting) {
    const std::vector<double> goals = values_of(results, setting, goal);
    if (goals.empty()) continue;
    const std::optional<size_t> seeds_met = count_seeds_met(results, setting);
    ranked.push_back(
        {setting, estimate(goals), estimate_throughput(results, setting),
         estimate_metric(results, setting, "fabric.queue_delay_p99_us"_figure),
         estimate_metric(results, setting, "fabric.pause_share"_figure, 100),
         estimate_metric(results, setting, "fabric.drops"_figure), seeds_met,
         !seeds_met || 2 * *seeds_met > goals.size(),
         static_cast<size_t>(std::ranges::count(results.runs_of(setting), RunStatus::unmet,
                                                &SweepResults::Run::status))});
  }
  std::ranges::stable_sort(ranked, {}, [](const SettingSummary& each) {
    return std::pair(each.tier(), each.goal.mean);
  });
  return ranked;
}

std::vector<std::vector<std::string>> ranking_rows(const SweepResults& results,
                                                   std::span<const SettingSummary> ranked) {
  const Design& design = results.design();
  const bool has_objective = std::ranges::any_of(
      ranked, [](const SettingSummary& each) { return each.seeds_met.has_value(); });
  std::vector<std::vector<std::string>> rows(1);
  for (size_t axis = 0; axis < design.axes.size(); ++axis)
    rows[0].push_back(design.short_key(axis));
  rows[0].insert(rows[0].end(),
                 {goal_of(results).title(), "queue delay p99 (us)", "time paused (%)", "drops"});
  if (has_objective) rows[0].emplace_back("objective met");
  const bool has_misses =
      std::ranges::count(results.runs(), RunStatus::unmet, &SweepResults::Run::status) != 0;
  if (has_misses) rows[0].emplace_back("expectations met");
  for (const SettingSummary& each : ranked) {
    std::vector<std::string>& row = rows.emplace_back();
    for (size_t axis = 0; axis < design.axes.size(); ++axis)
      row.push_back(design.value(each.setting, axis));
    row.insert(row.end(),
               {show(each.goal), show(each.delay_us), show(each.paused_percent), show(each.drops)});
    if (has_objective)
      row.push_back(each.seeds_met ? fmt::format("{} of {}", *each.seeds_met, design.seeds) : "-");
    if (has_misses)
      row.push_back(fmt::format("{} of {}", design.seeds - each.seeds_unexpected, design.seeds));
  }
  return rows;
}

std::vector<std::string> list_problems(const SweepResults& results) {
  const size_t each = results.design().runs_of_setting();
  std::vector<std::string> lines;
  // The worst first, since only the first few may be shown.
  for (const RunStatus status :
       {RunStatus::crashed, RunStatus::failed, RunStatus::unmet, RunStatus::refused}) {
    for (size_t position = 0; position < results.runs().size(); ++position) {
      const SweepResults::Run& run = results.runs()[position];
      if (run.status != status) continue;
      if (status != RunStatus::refused) {
        lines.push_back(
            fmt::format("{} (runs/{}): {}", results.name_of_run(position), run.key, run.detail));
      } else if (position % each == 0) {
        lines.push_back(fmt::format("{} is not a valid setting: {}",
                                    results.design().name_of(position / each), run.detail));
      }
    }
  }
  return lines;
}

Verdict judge_runs(const SweepResults& results) {
  const auto count = [&](RunStatus status) {
    return static_cast<size_t>(
        std::ranges::count(results.runs(), status, &SweepResults::Run::status));
  };
  Verdict verdict{.problems = each_note_once(list_problems(results)),
                  .warnings = results.warnings()};
  if (are_objectives_mixed(results))
    verdict.warnings.emplace_back(
        "some of these have no objective, and rank as if they met one; give each the same");
  if (const size_t all = verdict.problems.size(); all > kProblemsNamed) {
    verdict.problems.resize(kProblemsNamed);
    verdict.problems.push_back(fmt::format("and {} more, in results.csv", all - kProblemsNamed));
  }
  const auto stopped =
      static_cast<size_t>(std::ranges::count_if(results.runs(), &SweepResults::Run::was_stopped));
  const auto tell = [&](size_t number, const char* what, ExitStatus status) {
    if (number == 0) return;
    verdict.sentence +=
        fmt::format(" {} of {} {}.", number, counted(results.runs().size(), "run"), what);
    verdict.has_caveat = true;
    if (verdict.status == ExitStatus::done) verdict.status = status;
  };
  tell(count(RunStatus::failed) + count(RunStatus::crashed), "failed", ExitStatus::run_failed);
  tell(count(RunStatus::pending), "are not in the index yet; the same sweep command adds them",
       ExitStatus::run_failed);
  tell(count(RunStatus::unmet), "missed an expectation", ExitStatus::check_failed);
  tell(stopped, "stopped with a workload unfinished", ExitStatus::done);
  tell(count(RunStatus::refused), "had no valid setting", ExitStatus::done);
  verdict.sentence += describe_fast_runs(results);
  return verdict;
}

Verdict judge_sweep(const SweepResults& results, std::span<const SettingSummary> ranked) {
  Verdict verdict = judge_runs(results);
  verdict.sentence.insert(0, (ranked.empty() ? "No setting has a result on every seed."
                                             : describe_best(results, ranked)) +
                                 describe_unranked(results));
  verdict.has_caveat |= ranked.empty() || ranked.front().tier() != 0;
  return verdict;
}

}  // namespace weir::experiments
