#include "weir/experiments/report/queue_depths.h"

#include <algorithm>

namespace weir::experiments::report {

std::map<Queue, Depths> read_depths(const ShownRun& run) {
  std::map<Queue, Depths> all;
  if (const std::optional<formats::Table> queues = run.table(formats::kQueuesFile)) {
    for (const formats::Table::Row& row : queues->rows())
      all[{row.text("port"), row.text("class")}].emplace_back(row.number("time_us"),
                                                              row.number("peak_bytes") / 1000);
  }
  return all;
}

double peak_of(const Depths& depths) {
  return depths.empty() ? 0 : std::ranges::max(depths, {}, &Depths::value_type::second).second;
}

std::vector<Queue> deepest_first(const std::map<Queue, Depths>& all, size_t most) {
  std::multimap<double, Queue, std::greater<>> by_peak;
  for (const auto& [queue, depths] : all) by_peak.emplace(peak_of(depths), queue);
  std::vector<Queue> queues;
  for (const auto& [peak, queue] : by_peak) {
    if (queues.size() < most) queues.push_back(queue);
  }
  return queues;
}

void add_depths(const Depths& depths, Series& series) {
  for (size_t i = 0; i < depths.size(); ++i) {
    const bool is_inside_a_level = i > 0 && i + 1 < depths.size() &&
                                   depths[i - 1].second == depths[i].second &&
                                   depths[i + 1].second == depths[i].second;
    if (!is_inside_a_level) series.add(depths[i].first, depths[i].second);
  }
}

std::string name_of(const Queue& queue) { return queue.first + ", class " + queue.second; }

Json depth_chart(const std::string& title, const std::vector<Series>& series) {
  return chart(title, {"time (us)", "time_us"}, {"queue (KB)", "queue_KB"}, series);
}

}  // namespace weir::experiments::report
