// Everything that decides a run's result.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "weir/core/config/fault.h"
#include "weir/core/config/queue_pair.h"
#include "weir/core/topology/fabric_config.h"
#include "weir/core/workload/workload_spec.h"

namespace weir {

struct Expectation {
  enum class Relation : uint8_t { below, at_most, equal, at_least, above };

  std::string metric;
  Relation relation = Relation::equal;
  double bound = 0;
  std::string text;  // as the user wrote it
};

// Time is 63 bits of picoseconds, about 106 days. This leaves room for any one delay on top.
inline constexpr Time kLongestRun = 1_s * 86400 * 30;

struct Scenario : FabricConfig {
  uint64_t seed = 1;
  std::vector<WorkloadSpec> workloads;
  std::vector<Fault> faults;
  Time stop = kNever;
  bool is_fast = false;  // whether it may skip packets
  std::vector<Expectation> expectations;
  std::string goal = "duration_us";   // the figure that a search for a policy minimises
  std::vector<std::string> warnings;  // about settings that may not do what was meant

  bool has_commands() const {
    return std::ranges::any_of(
        workloads, [](const WorkloadSpec& spec) { return spec.pattern->commands() != nullptr; });
  }
};

}  // namespace weir
