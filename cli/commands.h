// The commands that belong to no group.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::cli {

ExitStatus bench_command(const Command& self, const Arguments& arguments);
ExitStatus controller_command(const Command& self, const Arguments& arguments);
ExitStatus observe_command(const Command& self, const Arguments& arguments);
ExitStatus doctor_command(const Command& self, const Arguments& arguments);

}  // namespace weir::cli
