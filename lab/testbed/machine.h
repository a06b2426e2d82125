// What this machine can run. Each feature is tried, in namespaces of its own, and never judged by a
// version.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/lab/net/data_path.h"

namespace weir::lab {

struct Finding {
  std::string feature;
  std::string needed_for;
  bool is_essential;                    // to any lab
  std::optional<std::string> obstacle;  // with its remedy; empty if it cannot be tried without root
};

std::vector<Finding> probe_features();
// The first that stops every lab.
std::optional<std::string> machine_obstacle();
// AF_XDP, if this kernel has it for frames of the scenario's size.
EngineIo fastest_engine_io(const Scenario& scenario);

}  // namespace weir::lab
