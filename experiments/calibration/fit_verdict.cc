#include "weir/experiments/calibration/fit_verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "weir/experiments/calibration/points.h"
#include "weir/experiments/statistics.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

constexpr double kMostMedianError = 0.05;
constexpr double kFarError = 0.25;
constexpr double kMostShareOfFarRows = 0.1;
// Among several tests, one may be as far off as a test that was not fitted.
constexpr double kMostMedianErrorOfTest = 0.12;
// One job that is run twice differs by up to 12%.
constexpr double kUsualNoise = 1.12;

std::vector<std::string> reasons_to_be_poor(const std::vector<Prediction>& rows) {
  std::vector<std::string> reasons;
  if (const double median = errors_in(rows).median; median > kMostMedianError) {
    reasons.push_back(fmt::format("its median error is {}, which is over {:.0f}%",
                                  error_in_words(median), 100 * kMostMedianError));
  }
  const auto far = std::ranges::count_if(
      rows, [](const Prediction& row) { return std::abs(error_of(row)) > kFarError; });
  if (static_cast<double>(far) > kMostShareOfFarRows * static_cast<double>(rows.size())) {
    reasons.push_back(fmt::format("{} of its {} rows are off by more than {:.0f}%", far,
                                  rows.size(), 100 * kFarError));
  }
  return reasons;
}

// No cost makes a smaller size slower.
std::optional<std::string> noise_in(const Fit& fit) {
  size_t slower = 0;
  size_t all = 0;
  for (const std::vector<Prediction>& rows : fit.tests) {
    Time least = kNever;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row, ++all) {
      least = std::min(least, row->measured);
      if (row->measured.over(least) > kUsualNoise) ++slower;
    }
  }
  if (static_cast<double>(slower) <= kMostShareOfFarRows * static_cast<double>(all))
    return std::nullopt;
  return fmt::format(
      "In {} of {} rows, a size took longer than a larger one. The cluster was busy, or NCCL "
      "chose badly for it. Run again on idle hosts, with -w 20 -n 100.",
      slower, all);
}

std::optional<std::string> doubt_of_rate(const formats::nccl::Measurements& measurements,
                                         const Fit& fit) {
  constexpr double kLeastUsualEfficiency = 0.7;
  const std::string rate = to_string(measurements.rate);
  if (fit.calibration.nic_efficiency < kLeastUsualEfficiency) {
    return fmt::format(
        "The NICs reach only {:.0f}% of {}. Check --rate: GPUs may share NICs, or the fabric may "
        "be oversubscribed.",
        100 * fit.calibration.nic_efficiency, rate);
  }
  for (size_t i = 0; i < fit.tests.size(); ++i) {
    const Prediction& largest = fit.tests[i].back();
    if (measurements.tests[i].hosts > 1 && largest.size >= 64_MiB &&
        error_of(largest) > kMostMedianErrorOfTest && fit.calibration.nic_efficiency > 0.98) {
      return fmt::format(
          "The largest size of {} is faster than Weir gets with NICs of {}. Check --rate. Or the "
          "switches reduce (SHARP), which a fit leaves out.",
          measurements.tests[i].name, rate);
    }
  }
  return std::nullopt;
}

std::optional<std::string> tests_that_stand_out(const formats::nccl::Measurements& measurements,
                                                const Fit& fit) {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (size_t i = 0; i < fit.tests.size() && fit.tests.size() > 1; ++i) {
    if (const double median = errors_in(fit.tests[i]).median; median > kMostMedianErrorOfTest)
      names.push_back(fmt::format("{} ({})", measurements.tests[i].name, error_in_words(median)));
  }
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "The fit misses {}. Logs of other hosts, settings or versions of NCCL need a fit of their "
      "own.",
      in_a_list(std::move(names), kMostNamed));
}

}  // namespace

double error_of(const Prediction& row, Time Prediction::*time) {
  return (row.*time).over(row.measured) - 1;
}

FitErrors errors_in(std::span<const Prediction> rows, Time Prediction::*time) {
  std::vector<double> errors;
  for (const Prediction& row : rows) errors.push_back(std::abs(error_of(row, time)));
  return {quantile_of(errors, 0.5), std::ranges::max(errors)};
}

std::vector<Prediction> all_rows(const Fit& fit) {
  std::vector<Prediction> all;
  for (const std::vector<Prediction>& rows : fit.tests)
    all.insert(all.end(), rows.begin(), rows.end());
  return all;
}

std::string error_in_words(double error) { return fmt::format("{:.1f}%", 100 * error); }

Verdict judge_fit(const formats::nccl::Measurements& measurements, const Fit& fit) {
  const std::vector<Prediction> rows = all_rows(fit);
  const std::vector<std::string> reasons = reasons_to_be_poor(rows);
  const std::optional<std::string> missed = tests_that_stand_out(measurements, fit);
  if (reasons.empty()) {
    Verdict verdict{.sentence = fmt::format("The fit is good: its median error is {}, over {}.",
                                            error_in_words(errors_in(rows).median),
                                            counted(rows.size(), "row")),
                    .has_caveat = missed.has_value()};
    if (missed) verdict.warnings.push_back(*missed);
    return verdict;
  }
  Verdict verdict{ExitStatus::check_failed,
                  fmt::format("The fit is poor: {}.", fmt::join(reasons, ", and "))};
  for (const auto& cause : {noise_in(fit), doubt_of_rate(measurements, fit), missed}) {
    if (cause) verdict.problems.push_back(*cause);
  }
  verdict.problems.emplace_back(
      "NCCL may have run other methods than Weir chose, by its version, a tuner plugin or settings "
      "that the logs do not show. Run with NCCL_DEBUG=INFO, and with NCCL_ALGO and NCCL_PROTO to "
      "fix the choice.");
  return verdict;
}

}  // namespace weir::experiments
