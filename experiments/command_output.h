// The end of what each host's commands printed in a lab.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weir/core/scenario/scenario.h"

namespace weir::experiments {

struct CommandOutput {
  struct Tail {
    std::filesystem::path file;  // in the lab's results
    std::string lines;
  };

  std::vector<Tail> tails;
  size_t hosts_left_out = 0;
};

CommandOutput read_command_output(const Scenario& scenario, const std::filesystem::path& folder);

}  // namespace weir::experiments
