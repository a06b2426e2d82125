#include "weir/experiments/report/queue_depths.h"

#include <algorithm>

namespace weir::experiments::report {

QueueDepths read_depths(const formats::Table& queues) {
  QueueDepths all;
  for (const formats::Table::Row& row : queues.rows())
    all[{row.text("port"), row.text("class")}].emplace_back(row.number("time_us"),
                                                            row.number("peak_bytes") / 1000);
  return all;
}

QueuePeaks peaks_of(const QueueDepths& all) {
  QueuePeaks peaks;
  for (const auto& [queue, depths] : all)
    peaks[queue] = std::ranges::max(depths, {}, &Depths::value_type::second).second;
  return peaks;
}

const Depths& depths_of(const QueueDepths& all, const Queue& queue) {
  static const Depths none;
  const auto found = all.find(queue);
  return found == all.end() ? none : found->second;
}

std::vector<Queue> deepest_first(const QueuePeaks& peaks, size_t most) {
  std::multimap<double, Queue, std::greater<>> by_peak;
  for (const auto& [queue, peak] : peaks) by_peak.emplace(peak, queue);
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
