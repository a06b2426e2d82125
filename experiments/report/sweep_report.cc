#include <functional>

#include "weir/experiments/report/report.h"
#include "weir/experiments/report/sweep_sections.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace report {
namespace {

constexpr size_t kMostCurves = 8;
constexpr size_t kMostPointsOfACurve = 500;

struct Response {
  std::string label;
  std::function<std::optional<Estimate>(const SettingSummary&)> figure;
};

struct AxisView {
  Scale scale;
  std::vector<double> places;  // by value
};

AxisView view_of(const Design& design, size_t axis) {
  const Axis& own = design.axes[axis];
  const std::optional<Numbers> numbers = as_numbers(own.values);
  if (!numbers) {
    AxisView view{{design.short_key(axis), own.key, false, own.values}, {}};
    for (size_t i = 0; i < own.values.size(); ++i) view.places.push_back(static_cast<double>(i));
    return view;
  }
  std::vector<double> sorted = numbers->values;
  std::ranges::sort(sorted);
  // Values that grow by a factor would crowd at the left.
  const bool is_log = sorted.front() > 0 && sorted.back() >= 8 * sorted.front() &&
                      sorted[(sorted.size() - 1) / 2] < sorted.back() / 3;
  const bool has_unit = !numbers->unit.empty();
  return {{design.short_key(axis) + (has_unit ? " (" + numbers->unit + ')' : ""),
           own.key + (has_unit ? '_' + numbers->unit : ""), is_log},
          numbers->values};
}

// There is a curve for each value of `by`, and any other axis is averaged over.
Json response_chart(const Design& design, std::span<const SettingSummary> settings, size_t axis,
                    std::optional<size_t> by, const Response& response) {
  const AxisView view = view_of(design, axis);
  std::vector<std::map<double, std::vector<Estimate>>> curves(by ? design.axes[*by].values.size()
                                                                 : 1);
  for (const SettingSummary& each : settings) {
    if (const std::optional<Estimate> figure = response.figure(each))
      curves[by ? design.value_index(each.setting, *by) : 0]
            [view.places[design.value_index(each.setting, axis)]]
                .push_back(*figure);
  }
  std::vector<Series> series;
  for (const auto& curve : curves) {
    const size_t place = series.size();
    Series& line = series.emplace_back(
        by ? design.short_key(*by) + '=' + design.axes[*by].values[place] : "mean",
        curve.size() > 60 ? "line" : "joined", place);
    size_t count = 0;
    for (const auto& [x, estimates] : curve) {
      if (count++ % (1 + curve.size() / kMostPointsOfACurve) != 0) continue;
      double sum = 0;
      for (const Estimate& each : estimates) sum += each.mean;
      line.add(x, sum / static_cast<double>(estimates.size()),
               estimates.size() == 1 && curve.size() <= 60 ? estimates[0].margin : 0);
    }
  }
  return chart(response.label + " by " + design.short_key(axis), view.scale,
               {response.label, response.label}, series);
}

std::optional<size_t> curve_axis(const Design& design, size_t axis) {
  for (size_t other = 0; other < design.axes.size(); ++other) {
    if (other != axis && design.axes[other].values.size() <= kMostCurves) return other;
  }
  return std::nullopt;
}

Json responses_section(const SweepResults& results, std::span<const SettingSummary> settings) {
  const Design& design = results.design();
  Choice figures("Figure");
  for (const Response& response :
       std::initializer_list<Response>{{goal_of(results).title(), &SettingSummary::goal},
                                       {"queue delay p99 (us)", &SettingSummary::delay_us},
                                       {"throughput (Gb/s)", &SettingSummary::throughput_gbps},
                                       {"time paused (%)", &SettingSummary::paused_percent},
                                       {"drops", &SettingSummary::drops}}) {
    Blocks charts;
    for (size_t axis = 0; axis < design.axes.size(); ++axis) {
      if (design.axes[axis].values.size() > 1)
        charts.push_back(
            response_chart(design, settings, axis, curve_axis(design, axis), response));
    }
    figures.add(response.label, std::move(charts));
  }
  const bool is_thinned = std::ranges::any_of(
      design.axes, [](const Axis& axis) { return axis.values.size() >= kMostPointsOfACurve; });
  return section(
      "What each key does",
      fmt::format(
          "Means over the seeds, with 95% intervals; or over any key that a chart does not "
          "show, without them.{}",
          is_thinned
              ? fmt::format(" A curve has at most {} evenly spaced points; results.csv has all.",
                            kMostPointsOfACurve)
              : ""),
      {figures.json()});
}

}  // namespace
}  // namespace report

std::string sweep_report(const SweepResults& results) {
  const Design& design = results.design();
  if (design.is_comparison) return report::comparison_page(results);
  const std::vector<SettingSummary> ranked = rank_settings(results);
  report::Blocks sections{
      report::ranking_section(results, ranked), report::problems_section(results),
      report::responses_section(results, ranked), report::frontier_section(design, ranked)};
  Verdict verdict = judge_sweep(results, ranked);
  report::add_first_runs(results, {ranked.empty() ? 0 : ranked.front().setting}, sections, verdict);
  return report::page(design.title, verdict,
                      fmt::format("{}, each on {}.", counted(design.settings(), "setting"),
                                  counted(design.seeds, "seed")),
                      std::move(sections));
}

}  // namespace weir::experiments
