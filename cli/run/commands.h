// The commands that make one run, or read one.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::cli {

ExitStatus run_command(const Command& self, const Arguments& arguments);
ExitStatus sim_command(const Command& self, const Arguments& arguments);
ExitStatus replay_command(const Command& self, const Arguments& arguments);
ExitStatus explain_command(const Command& self, const Arguments& arguments);
ExitStatus report_command(const Command& self, const Arguments& arguments);

}  // namespace weir::cli
