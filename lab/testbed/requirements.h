// What a lab cannot do. Each function gives the reason and the remedy, or nothing.
#pragma once

#include <optional>
#include <string>

#include "weir/core/scenario/scenario.h"
#include "weir/lab/net/data_path.h"

namespace weir::lab {

std::optional<std::string> scenario_obstacle(const Scenario& scenario,
                                             const DataPath& data_path = {});
// To a lab that runs this scenario.
std::optional<std::string> policy_change_obstacle(const Scenario& running, const Policy& wanted);

}  // namespace weir::lab
