#include "weir/experiments/calibration/fit_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/experiments/calibration/fit_tables.h"
#include "weir/experiments/calibration/fit_verdict.h"
#include "weir/experiments/report/blocks.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

template <class Height>
std::vector<report::Series> curves_of_fit(const std::vector<Prediction>& rows, Height height) {
  std::vector<report::Series> curves{
      {"measured", "dots", 1}, {"predicted", "line", 0}, {"by the preset", "dashed", 7}};
  for (const Prediction& row : rows) {
    const double size = row.size.over(1_B);
    curves[0].add(size, height(row.size, row.measured));
    curves[1].add(size, height(row.size, row.predicted), 0, "predicted: " + row.method);
    curves[2].add(size, height(row.size, row.uncalibrated));
  }
  return curves;
}

report::Blocks blocks_of_test(const formats::nccl::MeasuredTest& test,
                              const std::vector<Prediction>& rows) {
  const report::Scale sizes{"size (bytes)", "size_bytes", true};
  const auto busbw = [&](Bytes size, Time time) { return test.busbw(size, time); };
  // Small sizes have next to no bandwidth, so the first plot hides their errors.
  const auto over_measured = [&](Bytes size, Time time) { return time.over(test.times.at(size)); };
  return {report::paragraph(fmt::format("From {}. Its median error is {}.", test.where.text(),
                                        error_in_words(errors_in(rows).median))),
          report::chart("Bus bandwidth", sizes, {"bus bandwidth (GB/s)", "busbw_GBps"},
                        curves_of_fit(rows, busbw)),
          report::chart("Error in time", sizes,
                        {"predicted time / measured time", "time_over_measured"},
                        curves_of_fit(rows, over_measured)),
          report::table("Each size", sizes_table(rows), {5}),
          std::ranges::all_of(rows, &Prediction::is_simulated)
              ? report::Json()
              : report::paragraph(std::string(kEstimatedNote))};
}

}  // namespace

std::string fit_report(const std::string& title, const formats::nccl::Measurements& measurements,
                       const Fit& fit) {
  report::Choice tests("Test");
  for (size_t i = 0; i < fit.tests.size(); ++i)
    tests.add(measurements.tests[i].name, blocks_of_test(measurements.tests[i], fit.tests[i]));
  return report::page(
      title, judge_fit(measurements, fit),
      fmt::format("A calibration, fitted to {} with {} for each GPU. {}",
                  counted(fit.tests.size(), "test"), to_string(measurements.rate),
                  features_in_words(fit.calibration)),
      {report::section("Errors",
                       "These are the errors on the logs that were fitted. Other sizes of job, and "
                       "other collectives, are predicted less well.",
                       {report::table("Errors over all rows", errors_table(fit), {0})}),
       report::section("Measured and predicted",
                       "The preset is what Weir predicts with no calibration.", {tests.json()}),
       report::section("Parameters", "",
                       {report::table("What was fitted", parameters_table(fit), {0, 3, 4})}),
       report::section("Not determined", std::string(kUndeterminedNote),
                       {report::table("Runs to add", missing_runs_table(fit), {0, 1})})});
}

}  // namespace weir::experiments
