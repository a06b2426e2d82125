#include "weir/experiments/run_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/evidence.h"
#include "weir/experiments/figures.h"
#include "weir/experiments/text_table.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

using formats::Metrics;

constexpr size_t kWorkloadsInTable = 4;
constexpr size_t kRowsOfAWorkload = 8;

bool is_worth_a_row(const Figure& figure, const Metrics& run) {
  const std::optional<double> value = run.value(figure.metric);
  if (figure.group.starts_with("workload ")) {
    const std::string name = figure.group.substr(figure.group.find(' ') + 1);
    // One that did not end is news.
    if ("workloads[].completion_us"_figure.covers(figure.metric)) return true;
    return value && (figure.metric != "workloads[].fct_us.p99"_figure.of(name) ||
                     value != run.value("workloads[].completion_us"_figure.of(name)));
  }
  if ("classes[].objective_met"_figure.covers(figure.metric)) return value.has_value();
  // A lone class repeats the fabric, and jitter the latency.
  if (figure.group.starts_with("class ") &&
      (run.classes().size() == 1 || "classes[].jitter_us"_figure.covers(figure.metric)))
    return false;
  return value.value_or(0) != 0;
}

// The table of collectives has its time already.
bool is_size_of_collective(const Figure& figure, const Metrics& run) {
  return run.value(figure.metric) &&
         std::ranges::any_of(run.workloads(), [&](const Metrics::Workload& each) {
           return !each.sweep.empty() && !each.collective.empty() &&
                  figure.metric == "workloads[].completion_us"_figure.of(each.name);
         });
}

}  // namespace

std::string run_table(const std::vector<const Metrics*>& runs) {
  const Metrics& first = *runs.front();
  const Metrics& last = *runs.back();
  const bool is_compared = is_compared_pair(runs);
  std::vector<std::vector<std::string>> rows{{""}};
  for (const Metrics* run : runs)
    rows[0].push_back(run->is_partial() ? "partial" : backend_title(*run));
  if (is_compared) rows[0].emplace_back("difference");

  std::string group;
  std::map<std::string, size_t> rows_of_workload;
  size_t left_out = 0;
  for (const Figure& figure : headline_figures(first)) {
    if (!is_worth_a_row(figure, first) && !is_worth_a_row(figure, last)) continue;
    if (runs.size() == 1 && is_size_of_collective(figure, first)) continue;
    const bool disagrees = is_compared && !figure.agrees(first, last);
    if (figure.group.starts_with("workload ")) {
      const size_t count = ++rows_of_workload[figure.group];
      if (!disagrees && (rows_of_workload.size() > kWorkloadsInTable || count > kRowsOfAWorkload)) {
        ++left_out;
        continue;
      }
    }
    if (std::exchange(group, figure.group) != figure.group) rows.push_back({group});
    std::vector<std::string>& row = rows.emplace_back(1, "  " + figure.label);
    for (const Metrics* run : runs) row.push_back(figure.show(*run));
    if (is_compared) row.push_back(figure.show_difference(first, last));
    if (disagrees) row.push_back(fmt::format("over {:.0f}%", 100 * *figure.tolerance));
  }
  if (rows.size() == 1) return "";
  return text_table(rows, 1) + (left_out == 0
                                    ? ""
                                    : fmt::format("and {} of the workloads, in the report\n",
                                                  counted(left_out, "more figure")));
}

}  // namespace weir::experiments
