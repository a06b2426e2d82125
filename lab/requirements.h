#pragma once

#include <optional>
#include <string>

#include "weir/core/scenario.h"

namespace weir::lab {

// Why this machine cannot run a lab, and the remedy; nothing if it can. It tries each feature.
std::optional<std::string> machine_obstacle();

// Why the scenario is too large for a lab; nothing if it is not.
std::optional<std::string> size_obstacle(const Scenario& scenario);

}  // namespace weir::lab
