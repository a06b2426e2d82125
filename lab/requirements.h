#pragma once

#include <optional>
#include <string>

#include "weir/core/scenario.h"

namespace weir::lab {

// Why this machine cannot run a lab, and the remedy; nothing if it can. It tries each feature.
std::optional<std::string> machine_obstacle();

// What of the scenario only the simulator can do; nothing if a lab can run it.
std::optional<std::string> scenario_obstacle(const Scenario& scenario);

}  // namespace weir::lab
