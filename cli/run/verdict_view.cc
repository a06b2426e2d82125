#include "weir/cli/run/verdict_view.h"

#include <fmt/format.h>

#include "weir/experiments/collective_table.h"
#include "weir/experiments/figures.h"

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
  fmt::print("\n{}{}", experiments::collective_tables(runs.front().metrics),
             experiments::figure_table(metrics_of(runs)));
  return print_verdict(verdict, where);
}

ExitStatus print_verdict(const experiments::Verdict& verdict, const fs::path& where) {
  fmt::print("\n{}{}\n", verdict.sentence, where.empty() ? "" : " See " + where.string());
  std::fflush(stdout);
  for (const std::string& warning : verdict.warnings) fmt::print(stderr, "warning: {}\n", warning);
  for (const std::string& problem : verdict.problems) fmt::print(stderr, "weir: {}\n", problem);
  return verdict.status;
}

}  // namespace weir::cli
