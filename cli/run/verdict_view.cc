#include "weir/cli/run/verdict_view.h"

#include <fmt/format.h>

#include "weir/experiments/collective_table.h"
#include "weir/experiments/figures.h"
#include "weir/experiments/time_spent.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

std::vector<const formats::Metrics*> metrics_of(const std::vector<formats::StoredRun>& runs) {
  std::vector<const formats::Metrics*> metrics;
  metrics.reserve(runs.size());
  for (const formats::StoredRun& run : runs) metrics.push_back(&run.metrics);
  return metrics;
}

}  // namespace

experiments::Verdict judge(const std::vector<formats::StoredRun>& runs, const Scenario& scenario) {
  return experiments::judge(metrics_of(runs), scenario.expectations, scenario.policy.classes);
}

ExitStatus print_results(const std::vector<formats::StoredRun>& runs,
                         const experiments::Verdict& verdict, const fs::path& where) {
  const formats::Metrics& first = runs.front().metrics;
  fmt::print("\n{}{}{}", experiments::collective_tables(first),
             experiments::figure_table(metrics_of(runs)), experiments::where_the_time_went(first));
  const ExitStatus status = print_verdict(verdict, where);
  // A pair's report lies above its runs.
  const fs::path trace = where.parent_path() /
                         (where.filename() == formats::kResultFile ? "" : "sim") /
                         formats::kTraceFile;
  if (!where.empty() && !experiments::scripted_workloads(first).empty())
    fmt::print("The trace is in {}; open it at ui.perfetto.dev.\n", trace.string());
  return status;
}

ExitStatus print_verdict(const experiments::Verdict& verdict, const fs::path& where) {
  fmt::print("\n{}{}\n", verdict.sentence, where.empty() ? "" : " See " + where.string());
  std::fflush(stdout);
  for (const std::string& warning : verdict.warnings) fmt::print(stderr, "warning: {}\n", warning);
  for (const std::string& problem : verdict.problems) fmt::print(stderr, "weir: {}\n", problem);
  return verdict.status;
}

}  // namespace weir::cli
