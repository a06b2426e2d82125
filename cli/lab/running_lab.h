// For the commands that speak to a lab which is running.
#pragma once

#include "weir/cli/common/command.h"
#include "weir/lab/state/console.h"

namespace weir::cli {

po::options_description running_lab_options();
// By --name; by position, if the command takes it so; or by WEIR_LAB.
std::optional<std::string> named_lab(const Parsed& parsed, bool by_position);
// With no name, the only one. Throws InputError.
lab::LabEntry choose_lab(const std::optional<std::string>& name);

// One line: the clock, and whether it has kept time.
std::string clock_line(const Json& status);
std::string status_text(const Json& status);

}  // namespace weir::cli
