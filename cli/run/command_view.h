#pragma once

#include <filesystem>

#include "weir/core/scenario/scenario.h"

namespace weir::cli {

// The end of what each host's commands printed in the lab whose results are in that folder.
void print_command_output(const Scenario& scenario, const std::filesystem::path& folder);

}  // namespace weir::cli
