#include <map>

#include "weir/core/results/figure_name.h"
#include "weir/core/topology/port_classes.h"
#include "weir/experiments/report/run_sections.h"
#include "weir/experiments/wording.h"

namespace weir::experiments::report {
namespace {

constexpr size_t kMostQueues = 16;
constexpr size_t kMostChangesOfAQueue = 100;
constexpr size_t kMostChangesListed = 1000;

using Row = formats::Table::Row;

// The peak of the period that has this time.
double depth_at(const Depths& depths, double time) {
  const auto later = std::ranges::upper_bound(depths, time, {}, &Depths::value_type::first);
  return later == depths.begin() ? 0 : std::prev(later)->second;
}

std::optional<Thresholds> policy_thresholds(const Scenario& scenario, const Queue& queue) {
  const auto own = std::ranges::find(scenario.policy.classes, queue.second, &TrafficClass::name);
  if (own == scenario.policy.classes.end() || !own->marks) return std::nullopt;
  for (const PortId port : scenario.topology.switch_ports()) {
    if (queue.first.starts_with(scenario.topology.owner_name(port)) &&
        scenario.topology.port_name(port) == queue.first &&
        class_at(scenario.policy, *own, scenario.topology, port).marks)
      return initial_thresholds(scenario.policy, *own, scenario.topology, port);
  }
  return std::nullopt;
}

std::string reason_of(const Row& change) {
  const std::string& outcome = change.text("outcome");
  return (outcome == "applied" ? "" : '(' + outcome + ") ") + change.text("reason");
}

// "938 → 859", or one figure if it stayed.
std::string from_and_to(const Row& change, const std::string& column, double unit = 1) {
  const std::string before = rounded(change.number("old_" + column) / unit);
  const std::string after = rounded(change.number(column) / unit);
  return before == after ? after : before + " \u2192 " + after;
}

// A figure that the controller did not know is an empty cell.
std::string what_was_seen(const Row& change) {
  const auto known = [&](const char* column) { return !change.text(column).empty(); };
  std::vector<std::string> parts;
  if (known("watermark_bytes"))
    parts.push_back("a peak of " + in_words(change.number("watermark_bytes"), 1_B));
  if (known("late_packets") && known("packets"))
    parts.push_back(
        fmt::format("{} of {} packets late", change.text("late_packets"), change.text("packets")));
  if (known("marks")) parts.push_back(change.text("marks") + " marked");
  if (known("pausing_share") && change.number("pausing_share") > 0)
    parts.push_back(fmt::format("pauses for {}% of the time",
                                rounded(100 * change.number("pausing_share"), 2)));
  return in_a_list(parts);
}

std::string describe_change(const Row& change) {
  return fmt::format("Kmin {} KB, Kmax {} KB, Pmax {}, alpha {}. Seen: {}. {}",
                     from_and_to(change, "kmin_bytes", 1000),
                     from_and_to(change, "kmax_bytes", 1000), from_and_to(change, "pmax"),
                     from_and_to(change, "pfc_alpha"), what_was_seen(change), reason_of(change));
}

void add_thresholds(const ShownRun& run, const Queue& queue, const Depths& depths,
                    const std::vector<Row>& changes, std::vector<Series>& series) {
  const std::optional<Thresholds> first = policy_thresholds(run.scenario, queue);
  if (!first) return;
  Series kmin("Kmin", "dotted", 2);
  Series kmax("Kmax", "dashed", 7);
  Series decisions("decision", "diamonds", 3);
  std::pair now(first->kmin.over(1_KB), first->kmax.over(1_KB));
  if (!changes.empty())
    now = {changes[0].number("old_kmin_bytes") / 1000, changes[0].number("old_kmax_bytes") / 1000};
  const auto step = [&](double time) {
    kmin.add(time, now.first);
    kmax.add(time, now.second);
  };
  step(0);
  double time = 0;
  for (size_t i = 0; i < changes.size(); ++i) {
    const Row& change = changes[i];
    time = change.number("time_us");
    const std::pair next(change.number("kmin_bytes") / 1000, change.number("kmax_bytes") / 1000);
    if (change.text("outcome") == "applied" && std::exchange(now, next) != next) step(time);
    if (i < kMostChangesOfAQueue)
      decisions.add(time, depth_at(depths, time), 0, describe_change(change));
  }
  step(std::max(time, run.metrics.value("duration_us"_figure).value_or(0)));
  series.insert(series.end(), {kmin.in_steps().as_guide(), kmax.in_steps().as_guide(), decisions});
}

Json changes_table(const std::string& title, const std::vector<Row>& changes,
                   bool is_of_one_queue) {
  const size_t most = is_of_one_queue ? kMostChangesOfAQueue : kMostChangesListed;
  Rows rows{{"time (us)", "port", "class", "Kmin (KB)", "Kmax (KB)", "Pmax", "PFC alpha", "why"}};
  for (const Row& change : std::span(changes).first(std::min(changes.size(), most))) {
    rows.push_back({change.text("time_us"), change.text("port"), change.text("class"),
                    from_and_to(change, "kmin_bytes", 1000),
                    from_and_to(change, "kmax_bytes", 1000), from_and_to(change, "pmax"),
                    from_and_to(change, "pfc_alpha"), reason_of(change)});
  }
  if (!is_of_one_queue) return table(title, rows, {1, 2, 7});
  for (std::vector<std::string>& row : rows) row.erase(row.begin() + 1, row.begin() + 3);
  return table(title, rows, {5});
}

Json fold_log(const std::string& what, const ShownRun& run, size_t count, const Json& log) {
  return folded(
      fmt::format(
          "{}, {}: {}{}", what, run.name, count,
          count > kMostChangesListed ? fmt::format("; the first {}", kMostChangesListed) : ""),
      {log});
}

// `columns` are of the file, and the last is prose.
Json copy_log(const std::string& what, const ShownRun& run, std::string_view file,
              const std::vector<std::string>& columns) {
  const std::optional<formats::Table> log = run.table(file);
  if (!log) return nullptr;
  const std::vector<Row> all = log->rows();
  Rows rows{columns};
  for (const Row& row : std::span(all).first(std::min(all.size(), kMostChangesListed))) {
    std::vector<std::string>& cells = rows.emplace_back();
    for (const std::string& column : columns) cells.push_back(row.text(column));
  }
  return fold_log(what, run, all.size(), table(what, rows, {1, 2, columns.size() - 1}));
}

// Of that run, and with a pair, of both.
Blocks queue_choice(const ShownRuns& shown, const ShownRun& run, const std::vector<Row>& decisions,
                    size_t most) {
  if (run.depths.empty()) return {paragraph("No queue formed on any switch.")};
  std::map<Queue, std::vector<Row>> by_queue;
  for (const Row& row : decisions) by_queue[{row.text("port"), row.text("class")}].push_back(row);
  Choice queues("Queue");
  for (const Queue& queue : deepest_first(peaks_of(run.depths), most)) {
    std::vector series{shown.is_pair ? shown.series(0, run.name) : Series("depth", "line", 0)};
    add_depths(run.depths.at(queue), series[0]);
    if (shown.is_pair) {
      const ShownRun& lab = shown.runs[1];
      add_depths(depths_of(lab.depths, queue), series.emplace_back(shown.series(1, lab.name)));
    }
    const std::vector<Row>& changes = by_queue[queue];
    add_thresholds(run, queue, run.depths.at(queue), changes, series);
    const std::string name = name_of(queue);
    queues.add(name,
               {depth_chart("Queue " + name, series),
                changes_table("Decisions for " + name, changes, true),
                cut_note("first", kMostChangesOfAQueue, changes.size(), "decisions for this queue",
                         fmt::format("`weir explain --port {}` lists all.", queue.first))});
  }
  return {queues.json(), cut_note("deepest", most, run.depths.size(), "queues that the run kept",
                                  "queues.csv has them.")};
}

}  // namespace

Json queues_section(const ShownRuns& shown) {
  const size_t count = shown.is_pair ? 1 : shown.runs.size();
  Choice runs("Run");
  for (const ShownRun& run : std::span(shown.runs).first(count)) {
    const std::optional<formats::Table> decisions = run.table(formats::kDecisionsFile);
    if (!decisions) continue;
    const std::vector<Row> changes = decisions->rows();
    Blocks blocks = queue_choice(shown, run, changes, std::max<size_t>(2, kMostQueues / count));
    if (count == 1) {
      blocks.insert(
          blocks.end(),
          {fold_log("Threshold changes", run, changes.size(),
                    changes_table("Threshold changes", changes, false)),
           copy_log("Flows moved or paced", run, formats::kFlowDecisionsFile,
                    {"time_us", "src", "dst", "path", "limit_gbps", "outcome", "reason"}),
           copy_log("Alarms", run, formats::kAlarmsFile, {"time_us", "kind", "state", "text"})});
    }
    runs.add(run.name, std::move(blocks));
  }
  return section(
      "Queues",
      fmt::format("The deepest egress queues, up to {}, at their peak in each period. Marking "
                  "starts at Kmin, and takes every packet from Kmax. Drag to zoom, and "
                  "double-click to go back.",
                  kMostQueues),
      {overlaid_queues(shown), runs.json()});
}

}  // namespace weir::experiments::report
