#pragma once

#include <filesystem>
#include <string>

#include "weir/core/scenario/scenario.h"

namespace weir::cli {

// The end of what each host's commands printed in the lab whose results are in that folder.
std::string command_output(const Scenario& scenario, const std::filesystem::path& folder);

}  // namespace weir::cli
