#include "weir/cli/convert/fit_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "weir/cli/common/printable.h"
#include "weir/experiments/calibration/fit_tables.h"
#include "weir/experiments/calibration/fit_verdict.h"
#include "weir/experiments/text_table.h"
#include "weir/experiments/wording.h"

namespace weir::cli {
namespace {

using experiments::Prediction;

constexpr size_t kPlotWidth = 32;

// Both are shares of the plot's width.
std::string bar_and_mark(double bar, double mark) {
  const auto column = [](double share) {
    return static_cast<size_t>(std::lround(share * (kPlotWidth - 1)));
  };
  std::string cells = std::string(column(bar) + 1, '=');
  cells.resize(kPlotWidth, ' ');
  cells[column(mark)] = '|';
  return cells;
}

std::string sizes_with_plot(const formats::nccl::MeasuredTest& test,
                            const std::vector<Prediction>& rows) {
  double most = 0;
  size_t longest_method = 0;
  for (const Prediction& row : rows) {
    most = std::max(most, test.busbw(row.size, std::min(row.measured, row.predicted)));
    longest_method = std::max(longest_method, row.method.size());
  }
  experiments::FitTable table = experiments::sizes_table(rows);
  for (std::vector<std::string>& line : table) line.back().resize(longest_method, ' ');
  table.front().push_back(
      fmt::format("0{:>{}}", experiments::rounded(most, 3) + " GB/s", kPlotWidth - 1));
  for (size_t i = 0; i < rows.size(); ++i) {
    table[i + 1].push_back(bar_and_mark(test.busbw(rows[i].size, rows[i].measured) / most,
                                        test.busbw(rows[i].size, rows[i].predicted) / most));
  }
  return fmt::format("{}, from {}: median error {}\n{}\n", test.name, test.where.text(),
                     experiments::error_in_words(experiments::errors_in(rows).median),
                     experiments::text_table(table, 0));
}

}  // namespace

std::string fit_view(const formats::nccl::Measurements& measurements, const experiments::Fit& fit) {
  std::string text = experiments::text_table(experiments::errors_table(fit), 1) + '\n';
  for (size_t i = 0; i < fit.tests.size(); ++i)
    text += sizes_with_plot(measurements.tests[i], fit.tests[i]);
  text += "The plot is of bus bandwidth: = is measured, and | is predicted.\n";
  if (!std::ranges::all_of(experiments::all_rows(fit), &Prediction::is_simulated))
    text += fmt::format("{}\n", experiments::kEstimatedNote);
  const experiments::FitTable parameters = experiments::parameters_table(fit);
  text += fmt::format("\n{}{}\n", experiments::text_table(parameters, parameters.front().size()),
                      experiments::features_in_words(fit.calibration));
  if (const experiments::FitTable runs = experiments::missing_runs_table(fit); runs.size() > 1) {
    text += fmt::format("\n{}\n{}", experiments::kUndeterminedNote,
                        experiments::text_table(runs, runs.front().size()));
  }
  return printable(std::move(text));
}

std::string fit_verdict_lines(const experiments::Verdict& verdict, std::string_view prefix) {
  std::string text = fmt::format("{}{}{}\n", prefix, verdict.sentence,
                                 verdict.problems.empty() ? "" : " Likely causes:");
  for (const std::string& cause : verdict.problems) text += fmt::format("{}- {}\n", prefix, cause);
  for (const std::string& warning : verdict.warnings)
    text += fmt::format("{}Warning: {}\n", prefix, warning);
  return printable(std::move(text));
}

}  // namespace weir::cli
