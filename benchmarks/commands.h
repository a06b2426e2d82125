// Each is a `weir bench` command.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::bench {

using cli::Arguments;
using cli::Command;
using cli::Parsed;
namespace po = cli::po;

ExitStatus agent_command(const Command& self, const Arguments& arguments);
ExitStatus audit_command(const Command& self, const Arguments& arguments);
ExitStatus engines_command(const Command& self, const Arguments& arguments);
ExitStatus fast_command(const Command& self, const Arguments& arguments);
ExitStatus hardware_command(const Command& self, const Arguments& arguments);
ExitStatus lab_command(const Command& self, const Arguments& arguments);
ExitStatus learning_command(const Command& self, const Arguments& arguments);
ExitStatus round_command(const Command& self, const Arguments& arguments);
ExitStatus simulator_command(const Command& self, const Arguments& arguments);
ExitStatus tuners_command(const Command& self, const Arguments& arguments);

}  // namespace weir::bench
