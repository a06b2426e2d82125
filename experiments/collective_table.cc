#include "weir/experiments/collective_table.h"

#include <fmt/format.h>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/figures.h"

namespace weir::experiments {
namespace {

using formats::Metrics;

constexpr int kFloatBytes = 4;

std::string row(const Metrics& run, const Metrics::Workload& workload) {
  const auto figure = [&](FigureName name) { return run.value(name.of(workload.name)); };
  const auto size = static_cast<int64_t>(*figure("workloads[].size_bytes"_figure));
  const bool reduces = workload.collective.find("reduce") != std::string::npos;
  return fmt::format(
      "{:>12}{:>14}{:>10}{:>8}{:>8}{:>9.2f}{:>8.2f}{:>8.2f}\n", size, size / kFloatBytes, "float",
      reduces ? "sum" : "none", workload.collective == "broadcast" ? 0 : -1,
      *figure("workloads[].iteration_us"_figure), *figure("workloads[].algbw_GBps"_figure),
      *figure("workloads[].busbw_GBps"_figure));
}

}  // namespace

std::string collective_tables(const Metrics& run) {
  std::string text;
  const std::vector<Metrics::Workload>& workloads = run.workloads();
  for (size_t next = 0; next < workloads.size();) {
    const Metrics::Workload& first = workloads[next];
    std::string rows;
    double busbw = 0;
    int count = 0;
    do {
      const std::string& name = workloads[next].name;
      const std::optional<double> own = run.value("workloads[].busbw_GBps"_figure.of(name));
      if (first.collective.empty() || !run.value("workloads[].iteration_us"_figure.of(name)) ||
          !own)
        continue;
      rows += row(run, workloads[next]);
      busbw += *own;
      ++count;
    } while (++next < workloads.size() && !first.sweep.empty() &&
             workloads[next].sweep == first.sweep);
    if (count == 0) continue;
    text += fmt::format(
        "# {}: {}, in the {}\n"
        "#       size         count      type   redop    root     time   algbw   busbw\n"
        "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)\n"
        "{}# Avg bus bandwidth    : {:.4f}\n\n",
        first.sweep.empty() ? first.name : first.sweep, first.collective, backend_title(run), rows,
        busbw / count);
  }
  return text;
}

}  // namespace weir::experiments
