#include "weir/experiments/figures.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "weir/core/results/figure_name.h"

namespace weir::experiments {
namespace {

using formats::Metrics;

constexpr double kCompletionTolerance = 0.02;
constexpr double kQueueTolerance = 0.10;
constexpr double kCountTolerance = 0.15;
constexpr int kLessIsBetter = -1;
constexpr int kMoreIsBetter = 1;

struct Headlines {
  const Metrics& run;
  std::vector<Figure> figures{};
  std::string group{};
  std::string item{};  // the workload or class whose figures are being added

  void add(std::string label, FigureName name, int decimals = 0, double scale = 1,
           int better_way = 0, std::optional<double> tolerance = std::nullopt) {
    figures.push_back(
        {group, std::move(label), name.of(item), decimals, scale, tolerance, better_way});
  }
  bool applies(FigureName name) const { return run.values().contains(name.of(item)); }
  bool has_any(FigureName name) const { return run.value(name.of(item)).value_or(0) != 0; }
  void add_if_any(const char* label, FigureName name) {
    if (has_any(name)) add(label, name);
  }

  void add_delay_and_pauses(FigureName delay, FigureName pauses, FigureName drops) {
    add("queue delay p99 (us)", delay, 1, 1, kLessIsBetter);
    add("time paused (%)", pauses, 2, 100, kLessIsBetter);
    add("drops", drops, 0, 1, kLessIsBetter);
  }

  void add_workload(const Metrics::Workload& workload) {
    const bool is_one_size = !workload.sweep.empty();
    group = "workload " + (is_one_size ? workload.sweep : workload.name);
    item = workload.name;
    add((is_one_size ? item.substr(workload.sweep.size() + 1) : "completion") + " (us)",
        "workloads[].completion_us"_figure, 1, 1, kLessIsBetter, kCompletionTolerance);
    if (is_one_size) return;
    if (has_any("workloads[].compute_us"_figure)) {
      add("iteration (us)", "workloads[].iteration_us"_figure, 1);
      // It has the bubble in it, and would seem to contradict the parts of an iteration.
      if (!applies("workloads[].per_iteration.compute_us"_figure))
        add("exposed comm. (us)", "workloads[].exposed_communication_us"_figure, 1);
    } else if (applies("workloads[].requests.completed"_figure)) {
      add("latency p50 (us)", "workloads[].requests.latency_us.p50"_figure, 1);
      add("latency p99 (us)", "workloads[].requests.latency_us.p99"_figure, 1, 1, kLessIsBetter);
      if (applies("workloads[].requests.within_target"_figure))
        add("within target (%)", "workloads[].requests.within_target"_figure, 2, 100,
            kMoreIsBetter);
    } else {
      add("bus bandwidth (GB/s)", "workloads[].busbw_GBps"_figure, 2, 1, kMoreIsBetter);
      add("efficiency (%)", "workloads[].efficiency"_figure, 1, 100);
      add("FCT p99 (us)", "workloads[].fct_us.p99"_figure, 1, 1, kLessIsBetter);
      if (has_any("workloads[].slowdown.all.flows"_figure))
        add("slowdown p99", "workloads[].slowdown.all.p99"_figure, 2, 1, kLessIsBetter);
    }
  }

  void add_fabric() {
    group = "fabric";
    add("peak queue (KB)", "fabric.queue_peak_bytes"_figure, 1, 1e-3, kLessIsBetter,
        kQueueTolerance);
    add("ECN marks", "fabric.ecn_marks"_figure, 0, 1, 0, kCountTolerance);
    add("CNPs", "fabric.cnps"_figure);
    add("pause frames", "fabric.pause_frames"_figure, 0, 1, 0, kCountTolerance);
    add_delay_and_pauses("fabric.queue_delay_p99_us"_figure, "fabric.pause_share"_figure,
                         "fabric.drops"_figure);
    add_if_any("trimmed", "fabric.trims"_figure);
    add("retransmissions", "fabric.retransmissions"_figure);
    add("busiest link (%)", "fabric.utilisation.max"_figure, 1, 100);
    add_if_any("watchdog storms", "fabric.watchdog_storms"_figure);
  }

  void add_class(const std::string& name) {
    group = "class " + name;
    item = name;
    add("latency p99 (us)", "classes[].latency_us.p99"_figure, 1, 1, kLessIsBetter);
    add("jitter (us)", "classes[].jitter_us"_figure, 1);
    if (run.classes().size() > 1)
      add_delay_and_pauses("classes[].queue_delay_p99_us"_figure, "classes[].pause_share"_figure,
                           "classes[].drops"_figure);
    if (applies("classes[].objective_met"_figure))
      add("objective met", "classes[].objective_met"_figure);
  }

  void add_controller() {
    group = "controller";
    add("threshold changes", "controller.changes"_figure);
    add_if_any("flows moved", "controller.moves"_figure);
    add_if_any("flows paced", "controller.paces"_figure);
    add_if_any("changes in shadow", "controller.shadow"_figure);
    add_if_any("changes refused", "controller.refused"_figure);
    add_if_any("changes lost", "controller.lost"_figure);
    add_if_any("alarms", "controller.alarms"_figure);
  }
};

}  // namespace

std::string Figure::name() const {
  const std::string bare = label.substr(0, label.rfind(" ("));
  return group.find(' ') == std::string::npos ? bare : fmt::format("{} of {}", bare, group);
}

std::string Figure::unit() const {
  const size_t open = label.rfind(" (");
  return open == std::string::npos ? "" : label.substr(open + 2, label.size() - open - 3);
}

std::string Figure::show(const Metrics& run) const {
  const std::optional<double> value = run.value(metric);
  if (!value) return "-";
  if (has_unit(metric, FigureUnit::flag)) return *value != 0 ? "yes" : "no";
  return fmt::format("{:.{}f}", *value * scale, decimals);
}

std::string Figure::show_difference(const Metrics& sim, const Metrics& lab) const {
  const std::optional<double> expected = sim.value(metric);
  const std::optional<double> found = lab.value(metric);
  if (!expected || !found) return "-";
  if (has_unit(metric, FigureUnit::flag)) return *expected == *found ? "same" : "differs";
  if (*expected == *found) return "0.0%";
  if (*expected == 0) return "+" + show(lab);
  const double percent = 100 * (*found - *expected) / *expected;
  return std::abs(percent) < 0.05 ? "<0.1%" : fmt::format("{:+.1f}%", percent);
}

bool Figure::agrees(const Metrics& sim, const Metrics& lab) const {
  const std::optional<double> expected = sim.value(metric);
  const std::optional<double> found = lab.value(metric);
  if (!tolerance || expected == found) return true;
  return expected && found && std::abs(*found - *expected) <= *tolerance * *expected;
}

std::vector<Figure> headline_figures(const Metrics& run) {
  Headlines headlines{run};
  for (const Metrics::Workload& workload : run.workloads()) headlines.add_workload(workload);
  headlines.add_fabric();
  for (const std::string& name : run.classes()) headlines.add_class(name);
  headlines.add_controller();
  return std::move(headlines.figures);
}

Figure figure_for(const std::string& metric) {
  return {"",          "duration_us"_figure.covers(metric) ? "duration (us)" : metric, metric, 1, 1,
          std::nullopt};
}

Figure figure_for(const std::string& metric, const Metrics& run) {
  for (const Figure& figure : headline_figures(run)) {
    if (figure.metric == metric) return figure;
  }
  return figure_for(metric);
}

std::string backend_title(const Metrics& run) {
  return run.backend() == "sim" ? "simulation" : run.backend();
}

}  // namespace weir::experiments
