// The commands that start, watch, change and end a lab.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::cli {

ExitStatus lab_run_command(const Command& self, const Arguments& arguments);
ExitStatus lab_up_command(const Command& self, const Arguments& arguments);
ExitStatus lab_status_command(const Command& self, const Arguments& arguments);
ExitStatus lab_show_command(const Command& self, const Arguments& arguments);
ExitStatus lab_exec_command(const Command& self, const Arguments& arguments);
ExitStatus lab_fault_command(const Command& self, const Arguments& arguments);
ExitStatus lab_policy_command(const Command& self, const Arguments& arguments);
ExitStatus lab_down_command(const Command& self, const Arguments& arguments);
ExitStatus top_command(const Command& self, const Arguments& arguments);

}  // namespace weir::cli
