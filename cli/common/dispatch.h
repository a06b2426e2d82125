#pragma once

#include <span>
#include <string_view>

#include "weir/cli/common/command.h"

namespace weir::cli {

// The commands of one task, which --help lists under a heading.
struct CommandGroup {
  std::string_view heading;
  std::span<const Command> commands;
};

// All of a main(). A name of two words must come before the one that it starts with.
int run_program(std::span<const CommandGroup> groups, const Arguments& arguments);
int run_program(std::span<const Command> commands, const Arguments& arguments);

}  // namespace weir::cli
