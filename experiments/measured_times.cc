#include "weir/experiments/measured_times.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/statistics.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {

std::string describe_error_against_log(const formats::Metrics& run,
                                       std::span<const WorkloadSpec> workloads) {
  // nccl-tests prints two decimals, which below this are off by over 1%.
  constexpr double kLeastBusbw = 0.5;
  // Of a sweep's sizes, one workload holds the measurements of all.
  std::map<std::string, const std::map<Bytes, double>*> logs;
  const auto family_of = [](const WorkloadSpec& spec) {
    return spec.sweep.empty() ? spec.name : spec.sweep;
  };
  for (const WorkloadSpec& spec : workloads) {
    if (!spec.measured_busbw.empty()) logs[family_of(spec)] = &spec.measured_busbw;
  }
  std::vector<double> errors;
  std::pair<double, Bytes> worst{};
  for (const WorkloadSpec& spec : workloads) {
    const auto log = logs.find(family_of(spec));
    const double predicted = run.value("workloads[].busbw_GBps"_figure.of(spec.name)).value_or(0);
    if (log == logs.end() || predicted <= 0) continue;
    const Bytes size(
        std::llround(run.value("workloads[].size_bytes"_figure.of(spec.name)).value_or(0)));
    const auto measured = log->second->find(size);
    if (measured == log->second->end() || measured->second < kLeastBusbw) continue;
    const double error = measured->second / predicted - 1;
    errors.push_back(std::abs(error));
    if (errors.back() >= std::abs(worst.first)) worst = {error, size};
  }
  if (errors.empty()) return "";
  return fmt::format(
      " Against the log, the median error in time is {:.1f}%, over {} of {} GB/s or more. The "
      "worst is {:+.1f}%, at {}.",
      100 * quantile_of(errors, 0.5), counted(errors.size(), "size"), kLeastBusbw,
      100 * worst.first, to_string(worst.second));
}

}  // namespace weir::experiments
