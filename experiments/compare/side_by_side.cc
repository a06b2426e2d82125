#include "weir/experiments/compare/side_by_side.h"

#include "weir/core/results/figure_name.h"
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
      add("link (%)", "workloads[].efficiency"_figure.of(workload.name), 100, 1);
  }
  for (const std::string& name : run.classes()) {
    add((run.classes().size() > 1 ? name : "packet") + " p99 (us)",
        "classes[].latency_us.p99"_figure.of(name), 1, 0);
  }
  add("drops", "fabric.drops"_figure, 1, 0);
  add("trims", "fabric.trims"_figure, 1, 1e-9);
  return columns;
}

}  // namespace

std::vector<std::vector<std::string>> side_by_side_rows(const SweepResults& results) {
  const Design& design = results.design();
  std::vector<std::vector<std::string>> rows{{design.axes.front().key}};
  for (size_t setting = 0; setting < design.settings(); ++setting)
    rows.push_back({design.name_of(setting)});
  if (!results.sample()) return rows;
  for (const auto& [figure, least] : side_columns(*results.sample())) {
    std::vector<std::string> cells{figure.label};
    bool is_shown = false;
    for (size_t setting = 0; setting < design.settings(); ++setting) {
      const std::vector<double> values = values_of(results, setting, figure);
      cells.push_back(values.empty() ? "-" : rounded(estimate(values).mean));
      is_shown = is_shown || (!values.empty() && estimate(values).mean >= least);
    }
    for (size_t row = 0; is_shown && row < rows.size(); ++row) rows[row].push_back(cells[row]);
  }
  return rows;
}

}  // namespace weir::experiments
