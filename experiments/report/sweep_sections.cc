#include "weir/experiments/report/sweep_sections.h"

#include <fmt/format.h>

#include <numeric>

#include "weir/experiments/runs/run_store.h"
#include "weir/experiments/wording.h"

namespace weir::experiments::report {

Json frontier_section(const Design& design, std::span<const SettingSummary> settings) {
  constexpr size_t kMostPoints = 3000;
  std::vector<SettingSummary> by_delay(settings.begin(), settings.end());
  const size_t left_out = std::erase_if(
      by_delay, [](const SettingSummary& each) { return !each.delay_us || !each.throughput_gbps; });
  std::ranges::sort(by_delay, {}, [](const SettingSummary& each) {
    return std::pair(each.delay_us->mean, -each.throughput_gbps->mean);
  });
  const bool has_objective = std::ranges::any_of(
      settings, [](const SettingSummary& each) { return each.seeds_met.has_value(); });
  std::vector series{Series("frontier", "dashed", 7).with_named_points()};
  if (design.is_comparison) {
    for (size_t i = 0; i < design.settings(); ++i)
      series.emplace_back(design.name_of(i), "dots", i);
  } else {
    series.insert(series.end(), {{has_objective ? "meets the objective" : "setting", "dots", 0},
                                 {"misses the objective", "dots", 1}});
  }
  double best = 0;
  for (size_t i = 0; i < by_delay.size(); ++i) {
    const SettingSummary& each = by_delay[i];
    const double delay = trimmed(each.delay_us->mean);
    const bool is_on_frontier = each.throughput_gbps->mean > best;
    if (is_on_frontier)
      series[0].add(delay, best = each.throughput_gbps->mean, 0, design.name_of(each.setting));
    if (!is_on_frontier && i % (1 + by_delay.size() / kMostPoints) != 0) continue;
    series[design.is_comparison   ? 1 + each.setting
           : each.meets_objective ? 1
                                  : 2]
        .add(delay, each.throughput_gbps->mean,
             by_delay.size() > 100 ? 0 : each.throughput_gbps->margin,
             design.name_of(each.setting));
  }
  return section(
      "Throughput and delay",
      std::string("All payload over the run's duration, against the p99 wait at the worst queue; "
                  "means over the seeds. Up and left is better. Those on the frontier are named; "
                  "hover for the rest.") +
          (by_delay.size() < kMostPoints ? "" : " Off the frontier, only a sample is drawn.") +
          (left_out == 0 ? ""
                         : fmt::format(" Left out, for lack of one of the two figures: {}.",
                                       counted(left_out, "setting"))),
      {chart("Throughput-delay frontier", {"queue delay p99 (us)", "queue_delay_p99_us"},
             {"throughput (Gb/s)", "throughput_Gbps"}, series)});
}

Json ranking_section(const SweepResults& results, std::span<const SettingSummary> ranked,
                     Blocks first) {
  constexpr size_t kMostRows = 500;
  std::vector<size_t> names(results.design().axes.size());
  std::iota(names.begin(), names.end(), 0);
  first.insert(
      first.end(),
      {table("Ranking", ranking_rows(results, ranked.first(std::min(ranked.size(), kMostRows))),
             names),
       cut_note("best", kMostRows, ranked.size(), "settings", "results.csv has every run.")});
  return section(
      "Ranking",
      "Means over the seeds, each with its own 95% interval. Any that meet their objective on most "
      "seeds come first.",
      std::move(first));
}

Json problems_section(const SweepResults& results) {
  constexpr size_t kMostRows = 500;
  const std::vector<std::string> lines = list_problems(results);
  Rows rows{{"what happened"}};
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), kMostRows)))
    rows.push_back({line});
  return section("Failed runs",
                 "A setting with a failed run has no mean, since the rest would flatter it.",
                 {table("Failed runs", rows, {0}),
                  cut_note("first", kMostRows, lines.size(), "failures", "results.csv has all.")});
}

void add_first_runs(const SweepResults& results, const std::vector<size_t>& settings,
                    Blocks& sections, Verdict& verdict) try {
  ShownRuns shown{{}, false, "On the first seed."};
  if (settings.size() == 1)
    shown.which = fmt::format("Of {}, on the first seed.", results.design().name_of(settings[0]));
  bool has_details = true;
  for (const size_t setting : settings) {
    const SweepResults::Run& run = results.runs_of(setting).front();
    if (run.status > RunStatus::failed) continue;
    const std::filesystem::path folder = RunStore::folder_of(results.folder(), run.key);
    has_details = has_details && std::filesystem::exists(folder / formats::kFlowsFile);
    if (std::filesystem::exists(folder / formats::kResultFile)) {
      shown.runs.emplace_back(results.design().name_of(setting), formats::read_run(folder));
      if (settings.size() > 1) shown.colours.push_back(setting);
    }
  }
  if (!has_details) {
    verdict.warnings.emplace_back(
        "the runs' queues, pauses and flows were not kept; `weir replay runs/KEY -o DIR` makes one "
        "again");
  }
  if (shown.runs.empty()) return;
  std::ranges::move(detail_sections(shown), std::back_inserter(sections));
  sections.push_back(scenario_section(shown));
} catch (const InputError& error) {
  // The index has all the figures.
  verdict.warnings.push_back(
      fmt::format("the runs' queues, pauses and flows are left out: {}", error.what()));
}

}  // namespace weir::experiments::report
