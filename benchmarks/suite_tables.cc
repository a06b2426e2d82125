#include "weir/benchmarks/suite_tables.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "weir/benchmarks/geometric_mean.h"
#include "weir/benchmarks/score_cells.h"

namespace weir::bench {
namespace {

std::string objective(const Score& score) {
  if (!score.failure.empty()) return "failed";
  return fmt::format("{:.0f}%, {}", 100 * score.delay, score.seeds_met);
}

template <class Pick>
std::string mean_against_best(const std::vector<const SuiteEntry*>& entries, const Pick& pick) {
  std::vector<double> ratios;
  for (const SuiteEntry* entry : entries) {
    const Score score = pick(*entry);
    if (!score.failure.empty() || !entry->best_static.failure.empty()) return "-";
    ratios.push_back(score.goal() / entry->best_static.goal());
  }
  return fmt::format("{:+.1f}%", 100 * (geometric_mean(ratios) - 1));
}

// What one contender comes to over every scenario, the losses too.
Cells overall_cells(const std::vector<const SuiteEntry*>& entries, size_t contender) {
  std::map<experiments::Finding, size_t> counts;
  std::map<double, std::string> changes;  // of the means, in percent
  size_t met = 0;
  for (const SuiteEntry* entry : entries) {
    const Score& score = entry->scores[contender];
    const experiments::Difference found =
        experiments::compare_means(experiments::figure_for(entry->goal),
                                   entry->best_static.known_goals(), score.known_goals());
    ++counts[found.finding];
    if (found.finding != experiments::Finding::no_figure && *found.base > 0)
      changes[100 * (*found.other / *found.base - 1)] = entry->name;
    met += score.meets_objective() ? 1U : 0U;
  }
  const auto in_scenario = [](const auto& change) {
    return fmt::format("{:+.1f}%, {}", change.first, change.second);
  };
  Cells cells{
      contenders()[contender].name,
      mean_against_best(entries, [&](const SuiteEntry& entry) { return entry.scores[contender]; }),
      changes.empty() ? "-" : in_scenario(*changes.rbegin()),
      changes.empty() ? "-" : in_scenario(*changes.begin()),
      fmt::format("{} of {}", met, entries.size())};
  for (const experiments::Finding finding :
       {experiments::Finding::lower, experiments::Finding::higher, experiments::Finding::same,
        experiments::Finding::too_few_seeds, experiments::Finding::no_figure})
    cells.push_back(std::to_string(counts[finding]));
  return cells;
}

std::string overall_table(const std::vector<const SuiteEntry*>& entries) {
  return header({"Controller", "Geometric mean", "Worst", "Best", "Meets the objective", "Faster",
                 "Slower", "Same", "Too few seeds", "Failed"}) +
         row(overall_cells(entries, 0)) + row(overall_cells(entries, 1));
}

// Contenders from `first` up to `end`, after the cells that `lead` gives.
template <class Lead>
std::string comparison(const std::vector<const SuiteEntry*>& entries, Cells titles,
                       const Lead& lead, size_t first, size_t end) {
  Cells means(titles.size());
  means.front() = "Geometric mean";
  for (size_t i = first; i < end; ++i) {
    titles.push_back(contenders()[i].name);
    means.push_back(
        mean_against_best(entries, [&](const SuiteEntry& entry) { return entry.scores[i]; }));
  }
  std::string table = header(titles);
  for (const SuiteEntry* entry : entries) {
    Cells cells = lead(*entry);
    for (size_t i = first; i < end; ++i)
      cells.push_back(relative(entry->scores[i], entry->best_static));
    table += row(cells);
  }
  return table + row(means);
}

std::string objective_table(const std::vector<const SuiteEntry*>& entries) {
  std::string table = header({"Scenario", "best static", contenders()[0].name, contenders()[1].name,
                              "Most paused", "Most drops"});
  for (const SuiteEntry* entry : entries) {
    const Score& alone = entry->scores[0];
    const Score& all = entry->scores[1];
    table +=
        row({entry->name, objective(entry->best_static), objective(alone), objective(all),
             fmt::format("{:.0f}%",
                         100 * std::max({entry->best_static.pauses, alone.pauses, all.pauses})),
             fmt::format("{:g}", std::max({entry->best_static.drops, alone.drops, all.drops}))});
  }
  return table;
}

}  // namespace

std::string suite_tables(const std::vector<SuiteEntry>& entries) {
  std::vector<const SuiteEntry*> all;
  all.reserve(entries.size());
  for (const SuiteEntry& entry : entries) all.push_back(&entry);
  const auto with_best = [](const SuiteEntry& entry) {
    return Cells{entry.name, entry.best_setting, absolute(entry.best_static, entry.goal)};
  };
  std::string text =
      fmt::format("Time against the best static setting, over {}.\n\n{}",
                  all.size() == 1 ? "1 scenario" : fmt::format("all {} scenarios", all.size()),
                  overall_table(all));
  text += "\nIn each scenario; \u2717 misses the objective.\n\n" +
          comparison(all, {"Scenario", "Best static", "Its time"}, with_best, 0, 2);
  text += "\nThe p99 delay as a share of its bound, and the seeds that meet the objective.\n\n" +
          objective_table(all);
  text += "\nThe baselines, and each lever on the default thresholds.\n\n" +
          comparison(
              all, {"Scenario"}, [](const SuiteEntry& entry) { return Cells{entry.name}; }, 2,
              contenders().size());
  return text;
}

std::string ranking_header() {
  Cells titles{"Scenario", "Backend"};
  for (size_t i = 0; i < kRankedContenders; ++i) titles.push_back(contenders()[i].name);
  titles.emplace_back("Pairs beyond the noise");
  return header(titles);
}

Ranking compare_rankings(const std::string& name, const std::string& goal,
                         const std::vector<Score>& sim, const std::vector<Score>& lab) {
  Cells simulated{name, "simulation"};
  Cells live{"", "lab"};
  std::array<std::vector<std::vector<double>>, 2> goals;
  for (size_t i = 0; i < sim.size(); ++i) {
    simulated.push_back(absolute(sim[i], goal));
    live.push_back(absolute(lab[i], goal));
    if (!sim[i].failure.empty() || !lab[i].failure.empty()) continue;
    goals[0].push_back(sim[i].goals);
    goals[1].push_back(lab[i].goals);
  }
  const auto [clear, alike] =
      experiments::compare_ranks(experiments::figure_for(goal), goals[0], goals[1]);
  simulated.push_back(std::to_string(clear));
  live.push_back(clear == 0 ? "none to compare" : fmt::format("{} in the same order", alike));
  return {row(simulated) + row(live),
          alike == clear &&
              std::ranges::all_of(lab, [](const Score& score) { return score.failure.empty(); })};
}

}  // namespace weir::bench
