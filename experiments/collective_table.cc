#include "weir/experiments/collective_table.h"

#include <fmt/format.h>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/figures.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

using formats::Metrics;

constexpr int kFloatBytes = 4;
constexpr size_t kCollectivesShown = 4;
// As many as from 8 B to 16 GB, by doubling.
constexpr size_t kSizesShown = 32;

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

// Too many are thinned evenly, back from the largest.
std::string some_sizes(const std::vector<std::string>& rows) {
  const size_t stride = (rows.size() + kSizesShown - 1) / kSizesShown;
  std::string text;
  for (size_t i = (rows.size() - 1) % stride; i < rows.size(); i += stride) text += rows[i];
  if (stride > 1) text += fmt::format("# 1 in {} of the {} sizes is shown\n", stride, rows.size());
  return text;
}

}  // namespace

std::string collective_tables(const Metrics& run) {
  std::string text;
  size_t tables = 0;
  const std::vector<Metrics::Workload>& workloads = run.workloads();
  for (size_t next = 0; next < workloads.size();) {
    const Metrics::Workload& first = workloads[next];
    std::vector<std::string> rows;
    double busbw = 0;
    do {
      const std::string& name = workloads[next].name;
      const std::optional<double> own = run.value("workloads[].busbw_GBps"_figure.of(name));
      if (first.collective.empty() || !run.value("workloads[].iteration_us"_figure.of(name)) ||
          !own)
        continue;
      rows.push_back(row(run, workloads[next]));
      busbw += *own;
    } while (++next < workloads.size() && !first.sweep.empty() &&
             workloads[next].sweep == first.sweep);
    if (rows.empty() || (first.sweep.empty() && workloads.size() > 1)) continue;
    if (++tables > kCollectivesShown) continue;
    text += fmt::format(
        "# {}: {}, in the {}\n"
        "#       size         count      type   redop    root     time   algbw   busbw\n"
        "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)\n"
        "{}# Avg bus bandwidth    : {:.4f}\n\n",
        first.sweep.empty() ? first.name : first.sweep, first.collective, backend_title(run),
        some_sizes(rows), busbw / static_cast<double>(rows.size()));
  }
  if (tables > kCollectivesShown)
    text += fmt::format("and {} of sizes, in the report\n\n",
                        counted(tables - kCollectivesShown, "more sweep"));
  return text;
}

}  // namespace weir::experiments
