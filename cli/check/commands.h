// The command that validates and audits files.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::cli {

ExitStatus plan_command(const Command& self, const Arguments& arguments);
ExitStatus check_command(const Command& self, const Arguments& arguments);

}  // namespace weir::cli
