// Times another program, from its start to its end.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weir/cli/common/command.h"
#include "weir/os/process.h"

namespace weir::bench {

struct TimedRun {
  double wall_seconds = 0;
  os::Usage usage;
};

// It runs in `folder`, and leaves its log there. Throws RunError if it fails.
TimedRun time_program(std::vector<std::string> arguments, const std::filesystem::path& folder);

// The one that an option names, if it is given. Throws InputError.
std::optional<std::filesystem::path> program_option(const cli::Parsed& parsed,
                                                    const std::string& option);

}  // namespace weir::bench
