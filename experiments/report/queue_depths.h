#pragma once

#include <map>

#include "weir/experiments/report/run_sections.h"

namespace weir::experiments::report {

using Queue = std::pair<std::string, std::string>;      // its port and class
using Depths = std::vector<std::pair<double, double>>;  // microseconds, and KB

std::map<Queue, Depths> read_depths(const ShownRun& run);
double peak_of(const Depths& depths);
std::vector<Queue> deepest_first(const std::map<Queue, Depths>& all, size_t most);
// Without the points inside a level stretch.
void add_depths(const Depths& depths, Series& series);
std::string name_of(const Queue& queue);
Json depth_chart(const std::string& title, const std::vector<Series>& series);

}  // namespace weir::experiments::report
