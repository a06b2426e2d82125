#include <numeric>

#include "weir/experiments/compare/comparison.h"
#include "weir/experiments/compare/side_by_side.h"
#include "weir/experiments/report/sweep_sections.h"
#include "weir/experiments/wording.h"

namespace weir::experiments::report {
namespace {

constexpr size_t kMostPoliciesInDetail = 6;

// Of those that have a change in percent.
void add_interval(std::vector<Interval>& rows, const std::string& label,
                  const Difference& difference, int merit) {
  const Change& change = difference.change;
  if (!change.is_percent) return;
  rows.push_back({label, change.value,
                  difference.has_useful_interval()
                      ? std::optional(std::pair(change.low, change.high))
                      : std::nullopt,
                  merit});
}

Json differences_section(const Design& design, const Comparison& comparison) {
  Blocks blocks;
  for (const Contrast& contrast : comparison.contrasts) {
    const std::string title =
        fmt::format("{} against {}", design.name_of(contrast.setting), design.name_of(0));
    std::vector<Interval> rows;
    for (size_t place = 0; place < contrast.differences.size(); ++place) {
      const Difference& each = contrast.differences[place];
      add_interval(rows, each.figure.name(), each, contrast.merit(place));
    }
    if (comparison.contrasts.size() > 1) blocks.push_back(paragraph(contrast.sentence));
    blocks.insert(blocks.end(), {intervals(title, title + " (%)", rows),
                                 table(title, contrast_rows(design, contrast), {0, 5})});
  }
  return section("Differences",
                 "Green is better and red is worse. Grey is a change too small to matter, or one "
                 "that these seeds are too few to tell; a dotted interval is too wide to draw. All "
                 "the intervals hold together with 95% confidence. A figure that is zero on some "
                 "seed has no ratio, and is only in the table.",
                 std::move(blocks));
}

Json side_by_side_section(const SweepResults& results) {
  if (!results.design().has_variants()) return nullptr;
  return section("Side by side", "Means over the seeds.",
                 {table("Side by side", side_by_side_rows(results), {0})});
}

Json seeds_section(const SweepResults& results) {
  const Design& design = results.design();
  const Figure goal = goal_of(results);
  std::vector<Series> series;
  for (size_t setting = 0; setting < design.settings(); ++setting) {
    for (const bool in_lab : {false, true}) {
      if (in_lab && !design.is_paired) break;
      Series& own = series.emplace_back(design.name_of(setting) + (in_lab ? ", lab" : ""),
                                        in_lab ? "rings" : "dots", setting);
      const std::vector<double> values = values_of(results, setting, goal, in_lab);
      for (size_t i = 0; i < values.size(); ++i)
        own.add(static_cast<double>(results.runs_of(setting)[i].seed), values[i]);
    }
  }
  return section("Each seed", "",
                 {chart("Each seed", {"seed", "seed"}, {goal.title(), goal.title()}, series)});
}

Json lab_section(const SweepResults& results) {
  if (!did_frames_cross_the_lab(results)) return nullptr;
  const Figure goal = goal_of(results);
  std::vector<Interval> errors;
  for (size_t setting = 0; setting < results.design().settings(); ++setting) {
    add_interval(errors, results.design().name_of(setting),
                 compare_means(goal, values_of(results, setting, goal),
                               values_of(results, setting, goal, true)),
                 0);
  }
  return section("Simulation and lab", kWhatAgreementShows,
                 {intervals("The lab against the simulation",
                            goal.name() + " in the lab, against the simulation (%)", errors)});
}

}  // namespace

std::string comparison_page(const SweepResults& results) {
  const Design& design = results.design();
  const Comparison comparison = compare_policies(results);
  const std::vector<SettingSummary> ranked = rank_settings(results);
  std::vector<size_t> settings(std::min(design.settings(), kMostPoliciesInDetail));
  std::iota(settings.begin(), settings.end(), 0);

  Blocks sections{side_by_side_section(results),    differences_section(design, comparison),
                  seeds_section(results),           frontier_section(design, ranked),
                  ranking_section(results, ranked), lab_section(results),
                  problems_section(results)};
  Verdict verdict = comparison.verdict;
  add_first_runs(results, settings, sections, verdict);
  return page(design.title, verdict,
              fmt::format("{} {}, each on {} {}.", design.settings(),
                          design.has_variants() ? "variants" : "policies",
                          design.has_disjoint_seeds ? "its own" : "the same",
                          counted(design.seeds, "seed")),
              std::move(sections));
}

}  // namespace weir::experiments::report
