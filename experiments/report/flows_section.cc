// Flows' completion times and slowdowns, and collectives' bandwidth.
#include <map>
#include <set>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/figures.h"
#include "weir/experiments/report/run_sections.h"

namespace weir::experiments::report {
namespace {

constexpr size_t kMostWorkloads = 8;

struct FlowTimes {
  std::string workload;
  std::vector<double> fct_us{};
  std::vector<double> slowdown{};
};

// The sizes of a workload that sweeps them count as one.
const std::string& family_of(const formats::Metrics::Workload& workload) {
  return workload.sweep.empty() ? workload.name : workload.sweep;
}

std::vector<FlowTimes> times_of(const ShownRun& run) {
  std::vector<FlowTimes> times;
  std::map<std::string, size_t> places;
  for (const formats::Metrics::Workload& workload : run.metrics.workloads()) {
    if (times.empty() || times.back().workload != family_of(workload))
      times.push_back({family_of(workload)});
    places[workload.name] = times.size() - 1;
  }
  if (!std::filesystem::exists(run.folder / formats::kFlowsFile)) return times;
  formats::Table::scan(run.folder / formats::kFlowsFile, [&](const formats::Table::Row& row) {
    const auto place = places.find(row.text("workload"));
    if (place == places.end()) return;
    if (!row.text("fct_us").empty()) times[place->second].fct_us.push_back(row.number("fct_us"));
    if (!row.text("slowdown").empty())
      times[place->second].slowdown.push_back(row.number("slowdown"));
  });
  return times;
}

// Every value of a few; of many, steps that get finer towards the tail.
Series distribution(Series series, std::vector<double> values) {
  constexpr size_t kSteps = 100;
  std::ranges::sort(values);
  const auto percent = [&](size_t count) {
    return 100 * static_cast<double>(count) / static_cast<double>(values.size());
  };
  if (!values.empty()) series.add(values[0], 0);
  for (size_t i = 0; i < values.size(); i += 1 + (values.size() - i) / kSteps)
    series.add(values[i], percent(i + 1));
  return series.in_steps();
}

Blocks distribution_charts(const std::vector<Series>& fct, const std::vector<Series>& slowdown) {
  const Scale share{"flows (%)", "flows_percent"};
  return {chart("Flow completion time", {"flow completion time (us)", "fct_us", true}, share, fct),
          chart("Slowdown", {"slowdown", "slowdown", true}, share, slowdown)};
}

Json bandwidth_chart(const std::string& title, const std::vector<Series>& curves) {
  return chart(title, {"size (bytes)", "size_bytes", true}, {"bus bandwidth (GB/s)", "busbw_GBps"},
               curves);
}

}  // namespace

Json flows_section(const ShownRuns& shown) {
  // One run's workloads share a chart; several runs share one for each workload.
  const bool is_alone = shown.runs.size() == 1;
  std::vector<std::string> names;
  std::map<std::string, std::array<std::vector<Series>, 2>> charts;
  size_t workload_count = 0;
  for (size_t run = 0; run < shown.runs.size(); ++run) {
    std::vector<FlowTimes> all = times_of(shown.runs[run]);
    workload_count = std::max(workload_count, all.size());
    size_t colour = 0;
    for (FlowTimes& times : std::span(all).first(std::min(all.size(), kMostWorkloads))) {
      const std::string name = is_alone ? "" : times.workload;
      if (!charts.contains(name)) names.push_back(name);
      const Series blank = is_alone ? shown.series(colour++, times.workload)
                                    : shown.series(run, shown.runs[run].name);
      charts[name][0].push_back(distribution(blank, std::move(times.fct_us)));
      charts[name][1].push_back(distribution(blank, std::move(times.slowdown)));
    }
  }
  Choice workloads("Workload");
  for (const std::string& name : names) {
    Blocks both = distribution_charts(charts[name][0], charts[name][1]);
    if (!is_alone) std::ranges::transform(both, both.begin(), with_choice_of_series);
    workloads.add(name, std::move(both));
  }
  return section("Flows",
                 "The share of completed flows that took no longer than this. Slowdown is over "
                 "what a flow would take alone; collectives' flows have none.",
                 {workloads.json(), cut_note("first", kMostWorkloads, workload_count, "workloads",
                                             "flows.csv has all.")});
}

Json bandwidth_section(const ShownRuns& shown) {
  std::vector<Series> curves;
  std::map<std::string, std::vector<Series>> by_family;  // each with a curve for each run
  std::set<double> sizes;
  for (size_t run = 0; run < shown.runs.size(); ++run) {
    const formats::Metrics& metrics = shown.runs[run].metrics;
    std::string family;
    for (const formats::Metrics::Workload& workload : metrics.workloads()) {
      const std::optional<double> busbw =
          metrics.value("workloads[].busbw_GBps"_figure.of(workload.name));
      const std::optional<double> size =
          metrics.value("workloads[].size_bytes"_figure.of(workload.name));
      if (workload.collective.empty() || !busbw || !size) continue;
      if (std::exchange(family, family_of(workload)) != family_of(workload)) {
        const std::string name =
            shown.runs.size() == 1 ? family : family + ", " + shown.runs[run].name;
        const std::string_view style = shown.is_pair && run == 0 ? "broad" : "joined";
        curves.emplace_back(name, style, curves.size());
        by_family[family].emplace_back(
            shown.runs.size() == 1 ? backend_title(metrics) : shown.runs[run].name, style, run);
      }
      curves.back().add(*size, *busbw);
      by_family[family].back().add(*size, *busbw);
      sizes.insert(*size);
    }
  }
  Choice beside_measurements("Workload");
  for (const WorkloadSpec& spec : shown.runs.front().scenario.workloads) {
    if (spec.measured_busbw.empty()) continue;
    const std::string& family = spec.sweep.empty() ? spec.name : spec.sweep;
    std::vector<Series> both = by_family[family];
    both.emplace_back("measured", "joined", shown.runs.size());
    for (const auto& [size, busbw] : spec.measured_busbw) both.back().add(size.over(1_B), busbw);
    beside_measurements.add(family, {bandwidth_chart("Beside the measured bandwidth", both)});
  }
  return section("Bus bandwidth", "Of each collective, as nccl-tests has it.",
                 {beside_measurements.json(),
                  sizes.size() < 2 ? Json() : bandwidth_chart("Bus bandwidth by size", curves)});
}

}  // namespace weir::experiments::report
