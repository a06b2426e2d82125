// What the scripts of a training job add up to.
#pragma once

#include <map>
#include <string>

#include "support/scenarios.h"
#include "weir/core/workload/collectives/training.h"

namespace weir::test {

inline Training::Settings training_of(const std::string& yaml, const Overrides& overrides = {}) {
  const Scenario scenario = scenario_of(yaml, overrides);
  return dynamic_cast<const Training&>(*scenario.workloads.front().pattern).settings();
}

// Such as "data all-gather". Receives count as sends.
inline std::string name_of_call(const Training::Call& call) {
  return std::string(kParallelismNames[static_cast<size_t>(call.parallelism)]) + ' ' +
         std::string(call.collective.kind->name);
}

inline std::map<std::string, Bytes> sizes_of_calls(const Training::Settings& job, size_t stage) {
  std::map<std::string, Bytes> sizes;
  for (const Task& task : job.scripts.at(stage).tasks) {
    if (task.call != kNoCall)
      sizes[name_of_call(job.calls[task.call])] += job.calls[task.call].collective.size;
  }
  return sizes;
}

inline Time compute_of(const Training::Settings& job, size_t stage) {
  Time sum;
  for (const Task& task : job.scripts.at(stage).tasks) sum += task.compute;
  return sum;
}

}  // namespace weir::test
