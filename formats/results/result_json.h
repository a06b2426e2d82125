#pragma once

#include <string>

#include "weir/core/results/result.h"

namespace weir::formats {

inline constexpr int kResultFormat = 1;

// The text of result.json. It holds nothing that depends on the machine or the wall clock.
std::string result_json(const Scenario& scenario, const RunResult& result,
                        std::string_view backend);

}  // namespace weir::formats
