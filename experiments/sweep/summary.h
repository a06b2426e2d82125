// What a sweep's runs come to.
#pragma once

#include "weir/experiments/evidence.h"
#include "weir/experiments/sweep/results.h"
#include "weir/experiments/verdict.h"

namespace weir::experiments {

// Over its seeds, for a setting whose simulations all have the goal's figure.
struct SettingSummary {
  size_t setting;
  Estimate goal{};  // in the unit of the goal's label
  // Each is nothing if a seed lacks it.
  std::optional<Estimate> throughput_gbps{};
  std::optional<Estimate> delay_us{};
  std::optional<Estimate> paused_percent{};
  std::optional<Estimate> drops{};
  std::optional<size_t> seeds_met{};  // nothing if no class has an objective
  bool meets_objective = true;        // on most seeds
  size_t seeds_unexpected = 0;        // that missed an expectation

  // The lower, the better.
  int tier() const { return (seeds_unexpected != 0 ? 2 : 0) + (meets_objective ? 0 : 1); }
};

Figure goal_of(const SweepResults& results);
// By seed, in the unit of the figure's label.
std::vector<double> values_of(const SweepResults& results, size_t setting, const Figure& figure,
                              bool in_lab = false);
// Of a setting that lacks the goal's figure on some seed: "a run has no result".
std::string why_unranked(const SweepResults& results, size_t setting);
// Those on which every class that sent anything meets its objective. Nothing if none has one.
std::optional<size_t> count_seeds_met(const SweepResults& results, size_t setting);
// "7199 ± 31", or the mean alone if it has no margin; or a dash.
std::string show(const std::optional<Estimate>& estimate);

// Those that meet the expectations and the objective come first, and then the lowest goal.
std::vector<SettingSummary> rank_settings(const SweepResults& results);
// With the headings first.
std::vector<std::vector<std::string>> ranking_rows(const SweepResults& results,
                                                   std::span<const SettingSummary> ranked);

// A line for each run that is not ok, or for each setting that was refused.
std::vector<std::string> list_problems(const SweepResults& results);
// The status that they come to, a sentence that counts them if there are any, and the warnings.
Verdict judge_runs(const SweepResults& results);
Verdict judge_sweep(const SweepResults& results, std::span<const SettingSummary> ranked);

}  // namespace weir::experiments
