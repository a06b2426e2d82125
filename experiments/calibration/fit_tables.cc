#include "weir/experiments/calibration/fit_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "weir/experiments/calibration/fit_verdict.h"
#include "weir/experiments/wording.h"
#include "weir/formats/keys/calibration.h"

namespace weir::experiments {
namespace {

struct DeterminingRun {
  std::string_view command;
  std::vector<std::string_view> parameters;
};

// Each has the sizes from 8 B to 1 GiB.
std::vector<DeterminingRun> determining_runs() {
  const auto& key = formats::keys::of<formats::keys::Costs>();
  return {
      {"all_reduce_perf on 2 GPUs of one host and on all, with NCCL_ALGO=Ring",
       {key.launch.name, key.enqueue.name, key.nvlink_rate.name}},
      {"all_gather_perf on two hosts or more", {key.proxy.name, key.nic_efficiency.name}},
      {"all_gather_perf on one host and on two, with NCCL_PROTO=LL",
       {key.ll_step.name, key.ll_rate.name, key.ll_proxy_rate.name}},
      {"all_gather_perf on one host and on two, with NCCL_PROTO=LL128",
       {key.ll128_step.name, key.ll128_rate.name}},
      {"all_gather_perf on one host and on two, with NCCL_PROTO=Simple",
       {key.flush.name, key.simple_step.name, key.simple_rate.name}},
      {"all_reduce_perf on one host, with NCCL_ALGO=NVLS",
       {key.nvls_step.name, key.nvls_efficiency.name}},
      {"alltoall_perf and sendrecv_perf on two hosts or more", {key.post.name}},
  };
}

// Under this calibration, no job has a use for it.
bool is_unused(const FittedParameter& parameter, const Calibration& calibration) {
  return !parameter.is_determined &&
         ((parameter.key.starts_with("nvls_") && !calibration.has_nvls) ||
          (parameter.key.starts_with("ll128_") && !calibration.has_ll128));
}

const char* state_of(const FittedParameter& parameter, const Calibration& calibration) {
  if (parameter.is_determined) return "yes";
  if (is_unused(parameter, calibration)) return "unused";
  return parameter.value == parameter.preset_value ? "no" : "loosely";
}

std::string signed_percent(double error) {
  const long percent = std::lround(100 * error);
  return percent == 0 ? "0%" : fmt::format("{:+}%", percent);
}

}  // namespace

FitTable sizes_table(const std::vector<Prediction>& rows) {
  FitTable table{{"size", "measured (us)", "predicted (us)", "error", "preset's error", "method"}};
  for (const Prediction& row : rows) {
    table.push_back({to_string(row.size), rounded(to_us(row.measured)),
                     (row.is_simulated ? "" : "~") + rounded(to_us(row.predicted)),
                     signed_percent(error_of(row)),
                     signed_percent(error_of(row, &Prediction::uncalibrated)), row.method});
  }
  return table;
}

FitTable errors_table(const Fit& fit) {
  const std::vector<Prediction> rows = all_rows(fit);
  const FitErrors before = errors_in(rows, &Prediction::uncalibrated);
  const FitErrors after = errors_in(rows);
  return {{"Error in time", "median", "worst"},
          {"before, by the preset", error_in_words(before.median), error_in_words(before.worst)},
          {"after the fit", error_in_words(after.median), error_in_words(after.worst)}};
}

FitTable parameters_table(const Fit& fit) {
  FitTable table{{"Parameter", "fitted", "preset", "determined", "meaning"}};
  for (const FittedParameter& parameter : fit.parameters) {
    table.push_back({std::string(parameter.key), parameter.value, parameter.preset_value,
                     state_of(parameter, fit.calibration), std::string(parameter.meaning)});
  }
  return table;
}

std::string features_in_words(const Calibration& calibration) {
  const auto& key = formats::keys::of<formats::keys::Costs>();
  return fmt::format("NCCL chooses as for `{}` and `{}`, {} NVLS and {} LL128.",
                     key.gpu.with(calibration.gpu), key.cpu.with(calibration.cpu),
                     calibration.has_nvls ? "with" : "without",
                     calibration.has_ll128 ? "with" : "without");
}

FitTable missing_runs_table(const Fit& fit) {
  FitTable table{{"Not determined", "Add a log of this, with -b 8 -e 1G -f 2"}};
  for (DeterminingRun& run : determining_runs()) {
    std::erase_if(run.parameters, [&](std::string_view name) {
      const auto own = std::ranges::find(fit.parameters, name, &FittedParameter::key);
      return own == fit.parameters.end() || own->is_determined || is_unused(*own, fit.calibration);
    });
    if (!run.parameters.empty())
      table.push_back({fmt::to_string(fmt::join(run.parameters, ", ")), std::string(run.command)});
  }
  return table;
}

}  // namespace weir::experiments
