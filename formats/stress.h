// Trouble that is added to a scenario's job, to see how a policy bears it.
#pragma once

#include <span>
#include <string>

#include "weir/formats/scenario_file.h"

namespace weir::formats {

inline constexpr std::string_view kAddedIncast = "added incast";  // a workload's name

struct StressedScenario {
  LoadedScenario loaded;
  std::string description;  // "an incast to h0 and the loss of leaf0-spine0"
};

// Each of `requests` is `incast`, `slow-receiver` or `link-down`, which may have `=PLACE`; or
// `all`. Throws InputError.
StressedScenario with_stress(const LoadedScenario& loaded, std::span<const std::string> requests);

}  // namespace weir::formats
