#pragma once

#include <map>

#include "weir/experiments/report/blocks.h"
#include "weir/formats/table.h"

namespace weir::experiments::report {

using Queue = std::pair<std::string, std::string>;      // its port and class
using Depths = std::vector<std::pair<double, double>>;  // microseconds, and KB
using QueueDepths = std::map<Queue, Depths>;
using QueuePeaks = std::map<Queue, double>;

QueueDepths read_depths(const formats::Table& queues);
QueuePeaks peaks_of(const QueueDepths& all);
std::vector<Queue> deepest_first(const QueuePeaks& peaks, size_t most);
// Empty if the run did not keep that queue.
const Depths& depths_of(const QueueDepths& all, const Queue& queue);
// Without the points inside a level stretch.
void add_depths(const Depths& depths, Series& series);
std::string name_of(const Queue& queue);
Json depth_chart(const std::string& title, const std::vector<Series>& series);

}  // namespace weir::experiments::report
