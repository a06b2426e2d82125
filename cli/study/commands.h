// The commands that make many runs.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::cli {

ExitStatus compare_command(const Command& self, const Arguments& arguments);
ExitStatus sweep_command(const Command& self, const Arguments& arguments);
ExitStatus sweep_task_command(const Command& self, const Arguments& arguments);
ExitStatus tune_command(const Command& self, const Arguments& arguments);

}  // namespace weir::cli
