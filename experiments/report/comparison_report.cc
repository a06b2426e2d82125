#include <algorithm>
#include <cmath>

#include "weir/experiments/compare/comparison.h"
#include "weir/experiments/compare/side_by_side.h"
#include "weir/experiments/report/sweep_sections.h"
#include "weir/experiments/wording.h"

namespace weir::experiments::report {
namespace {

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

std::string describe_runner_up(const SweepResults& results, const SettingSummary& first,
                               const SettingSummary& second, const Difference& gap) {
  const std::string leader = results.design().name_of(first.setting);
  const std::string other = results.design().name_of(second.setting);
  const auto amount = [&](double value) {
    return gap.change.is_percent ? rounded(value, 3) + '%'
                                 : gap.figure.with_unit(rounded(value, 3));
  };
  std::string text = fmt::format("{} ranks first, and {} second{}. ", leader, other,
                                 first.tier() == second.tier() ? ""
                                 : first.seeds_unexpected == 0 && second.seeds_unexpected != 0
                                     ? ", since it misses an expectation"
                                     : ", since it does not meet its objective on most seeds");
  if (gap.finding == Finding::higher || gap.finding == Finding::lower) {
    const auto [least, most] = std::minmax({std::abs(gap.change.low), std::abs(gap.change.high)});
    text += fmt::format(
        "The second's {} is {} {} ({}).", gap.figure.name(), amount(std::abs(gap.change.value)),
        gap.finding == Finding::higher ? "higher" : "lower",
        gap.change.is_alike_on_every_seed() ? "on every seed"
                                            : amount(least) + " to " + amount(most));
  } else if (gap.finding == Finding::same) {
    text += fmt::format("They do not differ in {}.", gap.figure.name());
  } else {
    text += fmt::format("{} seeds are too few to tell them apart in {}.", results.design().seeds,
                        gap.figure.name());
  }
  if (!first.delay_us || !second.delay_us || !first.paused_percent || !second.paused_percent)
    return text;
  return text + fmt::format(
                    " At its worst queue the first has a p99 delay of {} us against {} us, and is "
                    "paused for {}% of the time against {}%.",
                    rounded(first.delay_us->mean, 3), rounded(second.delay_us->mean, 3),
                    rounded(first.paused_percent->mean, 3),
                    rounded(second.paused_percent->mean, 3));
}

// Each against the one that ranks first, which need not be the first that was given.
Blocks against_the_leader(const SweepResults& results, std::span<const SettingSummary> ranked) {
  if (ranked.size() < 2) return {};
  const Design& design = results.design();
  const Figure goal = goal_of(results);
  Blocks blocks;
  std::vector<Interval> rows;
  for (const SettingSummary& each : ranked.subspan(1)) {
    const Difference gap =
        compare_means(goal, values_of(results, ranked.front().setting, goal),
                      values_of(results, each.setting, goal),
                      design.has_disjoint_seeds ? Seeds::disjoint : Seeds::shared,
                      kUsualRisk / 2 / static_cast<double>(design.settings() - 1));
    if (blocks.empty())
      blocks.push_back(paragraph(describe_runner_up(results, ranked.front(), each, gap)));
    add_interval(rows, design.name_of(each.setting), gap, -gap.sign());
  }
  if (ranked.size() > 2)
    blocks.push_back(intervals("Each against " + design.name_of(ranked.front().setting),
                               "change in " + goal.name() + " (%)", rows));
  return blocks;
}

// Those that have no rank come last.
std::vector<size_t> in_order_of_rank(const Design& design, std::span<const SettingSummary> ranked) {
  std::vector<size_t> settings(ranked.size());
  std::ranges::transform(ranked, settings.begin(), &SettingSummary::setting);
  for (size_t setting = 0; setting < design.settings(); ++setting) {
    if (std::ranges::count(settings, setting) == 0) settings.push_back(setting);
  }
  return settings;
}

Json differences_section(const Design& design, const Comparison& comparison) {
  Choice choice("Of");
  for (const Contrast& contrast : comparison.contrasts) {
    const std::string title =
        fmt::format("{} against {}", design.name_of(contrast.setting), design.name_of(0));
    std::vector<Interval> rows;
    for (size_t place = 0; place < contrast.differences.size(); ++place) {
      const Difference& each = contrast.differences[place];
      add_interval(rows, each.figure.name(), each, contrast.merit(place));
    }
    choice.add(title, {comparison.contrasts.size() > 1 ? paragraph(contrast.sentence) : Json(),
                       intervals(title, "change (%)", rows),
                       table(title + ", in figures", contrast_rows(design, contrast), {0, 5})});
  }
  return section("Differences",
                 "A circle is a change too small to matter, or one "
                 "that these seeds are too few to tell; a dotted interval is too wide to draw. All "
                 "the intervals hold together with 95% confidence. A figure that is zero on some "
                 "seed has no ratio, and is only in the table.",
                 {choice.json()});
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
                 {chart(goal.name() + " on each seed", {"seed", "seed"},
                        {goal.title(), goal.title()}, series)});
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
  Blocks sections{ranking_section(results, ranked, against_the_leader(results, ranked)),
                  problems_section(results),
                  side_by_side_section(results),
                  differences_section(design, comparison),
                  seeds_section(results),
                  frontier_section(design, ranked),
                  lab_section(results)};
  Verdict verdict = comparison.verdict;
  add_first_runs(results, in_order_of_rank(design, ranked), sections, verdict);
  return page(design.title, verdict,
              fmt::format("{} {}, each on {} {}.", design.settings(),
                          design.has_variants() ? "variants" : "policies",
                          design.has_disjoint_seeds ? "its own" : "the same",
                          counted(design.seeds, "seed")),
              std::move(sections));
}

}  // namespace weir::experiments::report
