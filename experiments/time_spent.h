// Where the time of a job's iteration went, for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/experiments/figures.h"

namespace weir::experiments {

// Those whose ranks follow scripts.
std::vector<std::string> scripted_workloads(const formats::Metrics& run);

struct TimePart {
  std::string name;   // with "_us", its column of ranks.csv
  std::string label;  // in a table
  std::string metric;
};
// They add up to the workload's iteration: compute, each kind of communication, and the bubble.
std::vector<TimePart> parts_of_iteration(const std::string& workload);

// One that suits a whole table of times.
struct TimeUnit {
  explicit TimeUnit(double longest_us);
  int decimals() const { return in_us == 1 ? 1 : 2; }
  std::string show(double us) const;

  std::string_view name;
  double in_us;
};

// The answer in a sentence or two. Empty if no iteration of the workload ended.
std::string describe_iteration(const formats::Metrics& run, const std::string& workload);
// With the headings first.
std::vector<std::vector<std::string>> iteration_rows(const formats::Metrics& run,
                                                     const std::string& workload);
std::vector<std::vector<std::string>> slowest_rank_rows(const formats::Metrics& run,
                                                        const std::string& workload);
std::vector<std::vector<std::string>> slowest_link_rows(const formats::Metrics& run);

// All of those, for a terminal.
std::string where_the_time_went(const formats::Metrics& run);

}  // namespace weir::experiments
