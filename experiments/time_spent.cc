#include "weir/experiments/time_spent.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/text_table.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

using formats::Metrics;
using TableRows = std::vector<std::vector<std::string>>;

std::string percent_of(double part, double whole) {
  return fmt::format("{:.1f}%", 100 * part / whole);
}

// Nothing unless its parts are known too.
std::optional<double> iteration_of(const Metrics& run, const std::string& workload) {
  const std::optional<double> iteration = run.value("workloads[].iteration_us"_figure.of(workload));
  const bool has_parts =
      run.value("workloads[].per_iteration.compute_us"_figure.of(workload)).has_value();
  return has_parts && iteration > 0.0 ? iteration : std::nullopt;
}

std::optional<double> congestion_of(const Metrics& run, const std::string& workload) {
  return run.value("workloads[].per_iteration.congestion_us"_figure.of(workload));
}

// The first few, under their headings.
std::string indented_table(TableRows rows, size_t most) {
  if (rows.size() < 2) return "";
  rows.resize(std::min(rows.size(), 1 + most));
  for (size_t i = 1; i < rows.size(); ++i) rows[i][0].insert(0, "  ");
  return text_table(rows, 1);
}

}  // namespace

std::vector<std::string> scripted_workloads(const Metrics& run) {
  std::vector<std::string> names;
  for (const Metrics::Workload& workload : run.workloads()) {
    if (run.values().contains("workloads[].per_iteration.compute_us"_figure.of(workload.name)))
      names.push_back(workload.name);
  }
  return names;
}

std::vector<TimePart> parts_of_iteration(const std::string& workload) {
  std::vector<TimePart> parts{
      {"compute", "compute", "workloads[].per_iteration.compute_us"_figure.of(workload)}};
  const std::string exposed = "workloads[].per_iteration.exposed_us"_figure.of(workload);
  for (const std::string_view kind : kParallelismNames) {
    parts.push_back({std::string(kind),
                     fmt::format("{}{} comm.", kind, kind == "other" ? "" : "-parallel"),
                     fmt::format("{}.{}", exposed, kind)});
  }
  parts.push_back(
      {"bubble", "pipeline bubble", "workloads[].per_iteration.bubble_us"_figure.of(workload)});
  return parts;
}

TimeUnit::TimeUnit(double longest_us)
    : name(longest_us < 10'000 ? "us" : "ms"), in_us(longest_us < 10'000 ? 1 : 1000) {}

std::string TimeUnit::show(double us) const {
  return fmt::format("{:.{}f}", us / in_us, decimals());
}

std::string describe_iteration(const Metrics& run, const std::string& workload) {
  const std::optional<double> iteration = iteration_of(run, workload);
  if (!iteration) return "";
  const std::vector<TimePart> parts = parts_of_iteration(workload);
  double exposed = 0;
  for (size_t i = 1; i + 1 < parts.size(); ++i) exposed += run.value(parts[i].metric).value_or(0);
  std::vector<std::string> shares;
  for (const auto& [time, what] :
       {std::pair(run.value(parts.front().metric).value_or(0), "compute"),
        std::pair(exposed, "exposed communication"),
        std::pair(run.value(parts.back().metric).value_or(0), "bubble")}) {
    if (time > 0) shares.push_back(fmt::format("{} {}", percent_of(time, *iteration), what));
  }
  const std::optional<double> lost = congestion_of(run, workload);
  return fmt::format("An iteration of '{}' takes {}: {}.{}", workload, in_words(*iteration, 1_us),
                     in_a_list(shares),
                     !lost ? ""
                     : *lost < *iteration / 2000
                         ? " Congestion costs it nothing."
                         : fmt::format(" Without congestion it would be {} shorter.",
                                       percent_of(*lost, *iteration)));
}

TableRows iteration_rows(const Metrics& run, const std::string& workload) {
  const std::optional<double> iteration = iteration_of(run, workload);
  if (!iteration) return {};
  const TimeUnit unit(*iteration);
  TableRows rows{{"where the time went", fmt::format("time ({})", unit.name), "share"}};
  const auto add = [&](const std::string& label, double time) {
    rows.push_back({label, unit.show(time), percent_of(time, *iteration)});
  };
  for (const TimePart& part : parts_of_iteration(workload)) {
    if (const double time = run.value(part.metric).value_or(0); time > 0) add(part.label, time);
  }
  add("iteration", *iteration);
  if (const std::optional<double> lost = congestion_of(run, workload))
    add("of that, lost to congestion", *lost);
  return rows;
}

TableRows slowest_rank_rows(const Metrics& run, const std::string& workload) {
  const TimeUnit unit(iteration_of(run, workload).value_or(0));
  TableRows rows{{"slowest ranks", fmt::format("compute ({})", unit.name), "over the mean"}};
  for (const Metrics::SlowRank& rank : run.slowest_ranks()) {
    if (rank.workload == workload)
      rows.push_back(
          {rank.name, unit.show(rank.compute_us), '+' + percent_of(rank.over_mean - 1, 1)});
  }
  return rows;
}

TableRows slowest_link_rows(const Metrics& run) {
  TableRows rows{{"slowest links", "queue delay p99 (us)", "load", "paused", "drops"}};
  for (const Metrics::SlowLink& link : run.slowest_links()) {
    rows.push_back({link.name,
                    link.queue_delay_p99_us ? fmt::format("{:.1f}", *link.queue_delay_p99_us) : "-",
                    percent_of(link.utilisation, 1), percent_of(link.pause_share, 1),
                    std::to_string(link.drops)});
  }
  return rows;
}

std::string where_the_time_went(const Metrics& run) {
  constexpr size_t kSlowestShown = 3;
  constexpr size_t kJobsShown = 2;
  std::string text;
  size_t jobs = 0;
  for (const std::string& workload : scripted_workloads(run)) {
    const TableRows parts = iteration_rows(run, workload);
    if (parts.empty() || ++jobs > kJobsShown) continue;
    text += fmt::format("\n{}\n{}{}", describe_iteration(run, workload),
                        indented_table(parts, parts.size()),
                        indented_table(slowest_rank_rows(run, workload), kSlowestShown));
  }
  if (jobs > kJobsShown)
    text += fmt::format("and {}, in the report\n", counted(jobs - kJobsShown, "more job"));
  return text.empty() ? "" : text + indented_table(slowest_link_rows(run), kSlowestShown);
}

}  // namespace weir::experiments
