#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/command_output.h"
#include "weir/experiments/evidence.h"
#include "weir/experiments/report/report.h"
#include "weir/experiments/report/run_sections.h"
#include "weir/experiments/time_spent.h"
#include "weir/experiments/wording.h"
#include "weir/formats/run_record.h"

namespace weir::experiments {
namespace report {
namespace {

// What follows the verdict: why the run took as long as it did, and then its size.
std::string summarise_run(const ShownRun& run) {
  std::vector<std::string> sentences;
  if (const std::vector<std::string> jobs = scripted_workloads(run.metrics); jobs.size() == 1)
    sentences.push_back(describe_iteration(run.metrics, jobs.front()));
  if (!run.incidents.empty())
    sentences.push_back("The worst incident: " + run.incidents.front().heading + '.');
  const Topology& topology = run.scenario.topology;
  sentences.push_back(fmt::format(
      "The fabric has {} and {}, and its deepest queue reached {}.",
      counted(topology.host_count(), "host"), counted(topology.switch_count(), "switch", "es"),
      in_words(run.metrics.value("fabric.queue_peak_bytes"_figure).value_or(0), 1_B)));
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

Json commands_section(const ShownRun& lab) {
  const auto [tails, left_out] = read_command_output(lab.scenario, lab.folder);
  Blocks blocks;
  for (const auto& [file, lines] : tails)
    blocks.insert(blocks.end(), {paragraph("The end of " + file.string() + ':'), listing(lines)});
  blocks.push_back(cut_note("first", tails.size(), tails.size() + left_out,
                            "hosts that printed something", "commands/ has all."));
  return section("What the programs printed", "", std::move(blocks));
}

Json ports_section(const ShownRuns& shown) {
  constexpr size_t kMostPorts = 2000;
  const std::optional<formats::Table> ports = shown.runs[0].table(formats::kPortsFile);
  if (!ports) return nullptr;
  std::vector<formats::Table::Row> rows = ports->rows();
  std::erase_if(rows, [](const formats::Table::Row& row) {
    return row.number("queue_peak_bytes") == 0 || row.text("queue_delay_p99_us").empty();
  });
  std::ranges::stable_sort(rows, std::greater<>(), [](const formats::Table::Row& row) {
    return row.number("queue_delay_p99_us");
  });
  std::vector<Series> series{{"switch port", "dots", 0}, {"one that was paused", "dots", 3}};
  for (const formats::Table::Row& row : std::span(rows).first(std::min(rows.size(), kMostPorts)))
    series[row.number("pause_share") > 0 ? 1 : 0].add(
        row.number("queue_delay_p99_us"), 100 * row.number("utilisation"), 0, row.text("port"));
  return section(
      "Throughput and delay",
      "Of each port that queued data. A comparison or a sweep draws the frontier among policies.",
      {chart("Throughput and delay by port", {"queue delay p99 (us)", "queue_delay_p99_us"},
             {"load (%)", "load_percent"}, series),
       cut_note("slowest", kMostPorts, rows.size(), "ports", "ports.csv has all.")});
}

Json agreement_section(const formats::Metrics& sim, const formats::Metrics& lab) {
  std::vector<Interval> errors;
  for (const Figure& figure : headline_figures(sim)) {
    const std::optional<double> expected = sim.value(figure.metric);
    const std::optional<double> found = lab.value(figure.metric);
    if (!figure.tolerance || !found || expected.value_or(0) == 0) continue;
    const double error = 100 * (*found / *expected - 1);
    errors.push_back({figure.name(), error, std::pair(error, error),
                      figure.agrees(sim, lab) ? 1 : -1, 100 * *figure.tolerance});
  }
  return section(
      "Simulation and lab", kWhatAgreementShows,
      {intervals("The lab against the simulation",
                 "the lab against the simulation (%); the band is what is allowed", errors)});
}

Json figures_section(const ShownRuns& shown, bool is_compared) {
  const formats::Metrics& first = shown.runs.front().metrics;
  Rows rows{{"of", "figure"}};
  for (const ShownRun& run : shown.runs) rows[0].push_back(run.name);
  if (is_compared) rows[0].emplace_back("difference");
  for (const Figure& figure : headline_figures(first)) {
    std::vector<std::string>& row = rows.emplace_back(std::vector{figure.group, figure.label});
    for (const ShownRun& run : shown.runs) row.push_back(figure.show(run.metrics));
    if (is_compared) row.push_back(figure.show_difference(first, shown.runs.back().metrics));
  }
  Json figures = table("Figures", rows, {0, 1});
  figures["isGrouped"] = true;
  return section("Figures", "", {figures});
}

}  // namespace
}  // namespace report

std::string run_report(const std::string& title, const std::vector<formats::StoredRun>& runs) {
  report::ShownRuns shown{{}, runs.size() == 2};
  std::vector<const formats::Metrics*> metrics;
  for (const formats::StoredRun& run : runs) {
    shown.runs.emplace_back(backend_title(run.metrics), run);
    metrics.push_back(&run.metrics);
  }
  Verdict verdict = judge(metrics, shown.runs[0].scenario);
  if (const std::string why = formats::why_lab_is_missing(runs[0].folder);
      !shown.is_pair && !why.empty())
    add_missing_lab(verdict, why);

  report::Blocks sections = report::detail_sections(shown);
  sections.insert(sections.begin(), report::commands_section(shown.runs.back()));
  sections.push_back(report::ports_section(shown));
  const bool is_compared = is_compared_pair(metrics);
  if (is_compared) {
    // Where a check has failed, this is the first thing to look at.
    sections.insert(verdict.status == ExitStatus::check_failed ? sections.begin() : sections.end(),
                    report::agreement_section(runs[0].metrics, runs[1].metrics));
  }
  sections.insert(sections.end(),
                  {report::figures_section(shown, is_compared), report::scenario_section(shown)});
  return report::page(title, verdict, report::summarise_run(shown.runs[0]), std::move(sections));
}

}  // namespace weir::experiments
