#include "weir/cli/study/study_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/experiments/compare/side_by_side.h"
#include "weir/experiments/runner/sweep.h"
#include "weir/experiments/text_table.h"
#include "weir/experiments/time_spent.h"
#include "weir/experiments/wording.h"

namespace weir::cli {
namespace {

constexpr size_t kSettingsShown = 10;
constexpr size_t kFiguresShown = 12;
constexpr size_t kMostSideBySide = 20;
constexpr size_t kMostColumns = 12;
constexpr size_t kMostTimeTables = 2;

std::string contrast_table(const experiments::Design& design,
                           const experiments::Contrast& contrast) {
  const std::vector<experiments::Difference>& all = contrast.differences;
  if (all.empty()) return "";
  // The goal comes first, and always stays.
  std::vector<size_t> places{0};
  for (size_t place = 1; place < all.size(); ++place) {
    if (all[place].base != 0.0 || all[place].other != 0.0) places.push_back(place);
  }
  const size_t left_out = places.size() - std::min(places.size(), kFiguresShown);
  // Of too many, those stay that are worse or better.
  std::ranges::stable_sort(places.begin() + 1, places.end(), {}, [&](size_t place) {
    return contrast.merit(place) == 0 ? 2 : contrast.merit(place);
  });
  places.resize(places.size() - left_out);
  std::ranges::sort(places);

  const auto every_row = experiments::contrast_rows(design, contrast);
  std::vector<std::vector<std::string>> rows{every_row.front()};
  for (const size_t place : places) rows.push_back(every_row[1 + place]);
  return experiments::text_table(rows, 1) +
         (left_out == 0 ? ""
                        : fmt::format("and {}, in the report\n",
                                      experiments::counted(left_out, "more figure")));
}

std::string table_of_candidates(const experiments::SweepResults& results,
                                const experiments::Comparison& comparison) {
  const experiments::Design& design = results.design();
  if (design.settings() == 2) return contrast_table(design, comparison.contrasts.front());
  if (design.has_variants() && design.settings() <= kMostSideBySide) {
    const auto rows = experiments::side_by_side_rows(results);
    if (rows.front().size() <= kMostColumns) return experiments::text_table(rows, 1);
  }
  return ranking_table(results, experiments::rank_settings(results));
}

}  // namespace

std::string ranking_table(const experiments::SweepResults& results,
                          std::span<const experiments::SettingSummary> ranked) {
  if (ranked.empty()) return "";
  const auto best = ranked.first(std::min(ranked.size(), kSettingsShown));
  std::string table = experiments::text_table(experiments::ranking_rows(results, best),
                                              results.design().axes.size());
  if (best.size() < ranked.size())
    table +=
        fmt::format("and {} more, in {}\n", ranked.size() - best.size(), experiments::kResultsFile);
  return table;
}

std::vector<std::string> comparison_tables(const experiments::SweepResults& results,
                                           const experiments::Comparison& comparison) {
  std::vector tables{table_of_candidates(results, comparison)};
  if (!results.sample() || results.design().settings() > kMostSideBySide) return tables;
  for (const std::string& workload : experiments::scripted_workloads(*results.sample())) {
    if (tables.size() > kMostTimeTables) break;
    if (const auto rows = experiments::time_spent_rows(results, workload); !rows.empty())
      tables.push_back(experiments::text_table(rows, 1));
  }
  return tables;
}

}  // namespace weir::cli
