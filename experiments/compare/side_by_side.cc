#include "weir/experiments/compare/side_by_side.h"

#include <fmt/format.h>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/time_spent.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

struct SideColumn {
  Figure figure;
  double least;  // it is left out if no setting comes to this
};

std::vector<SideColumn> side_columns(const formats::Metrics& run) {
  std::vector<SideColumn> columns;
  const auto add = [&](std::string label, std::string metric, double scale, double least) {
    columns.push_back({{"", std::move(label), std::move(metric), 0, scale, std::nullopt}, least});
  };
  for (const formats::Metrics::Workload& workload : run.workloads()) {
    add(workload.name + " (us)", "workloads[].completion_us"_figure.of(workload.name), 1, 0);
    if (workload.sweep.empty())
      add("efficiency (%)", "workloads[].efficiency"_figure.of(workload.name), 100, 1);
  }
  for (const std::string& name : run.classes()) {
    add((run.classes().size() > 1 ? name : "packet") + " p99 (us)",
        "classes[].latency_us.p99"_figure.of(name), 1, 0);
  }
  add("drops", "fabric.drops"_figure, 1, 0);
  add("trims", "fabric.trims"_figure, 1, 1e-9);
  return columns;
}

std::vector<std::vector<std::string>> rows_of_means(const SweepResults& results,
                                                    const std::string& heading,
                                                    const std::vector<SideColumn>& columns) {
  const Design& design = results.design();
  std::vector<std::vector<std::string>> rows{{heading}};
  for (size_t setting = 0; setting < design.settings(); ++setting)
    rows.push_back({design.name_of(setting)});
  for (const auto& [figure, least] : columns) {
    std::vector<std::string> cells{figure.label};
    bool is_shown = false;
    for (size_t setting = 0; setting < design.settings(); ++setting) {
      const std::vector<double> values = values_of(results, setting, figure);
      cells.push_back(values.empty() ? "-"
                      : figure.decimals == 0
                          ? rounded(estimate(values).mean)
                          : fmt::format("{:.{}f}", estimate(values).mean, figure.decimals));
      is_shown = is_shown || (!values.empty() && estimate(values).mean >= least);
    }
    for (size_t row = 0; is_shown && row < rows.size(); ++row) rows[row].push_back(cells[row]);
  }
  return rows;
}

}  // namespace

std::vector<std::vector<std::string>> side_by_side_rows(const SweepResults& results) {
  return rows_of_means(
      results, results.design().axes.front().key,
      results.sample() ? side_columns(*results.sample()) : std::vector<SideColumn>());
}

std::vector<std::vector<std::string>> time_spent_rows(const SweepResults& results,
                                                      const std::string& workload) {
  const std::string iteration = "workloads[].iteration_us"_figure.of(workload);
  const TimeUnit unit(results.sample() ? results.sample()->value(iteration).value_or(0) : 0);
  std::vector<SideColumn> columns;
  const auto add = [&](const std::string& label, const std::string& metric, double least) {
    columns.push_back({{"", label, metric, unit.decimals(), 1 / unit.in_us, std::nullopt}, least});
  };
  add("iteration", iteration, 0);
  for (const TimePart& part : parts_of_iteration(workload)) add(part.name, part.metric, 1e-9);
  add("of that, congestion", "workloads[].per_iteration.congestion_us"_figure.of(workload), 0);
  auto rows = rows_of_means(results, fmt::format("time of {} ({})", workload, unit.name), columns);
  if (rows.front().size() < 3) rows.clear();
  return rows;
}

}  // namespace weir::experiments
