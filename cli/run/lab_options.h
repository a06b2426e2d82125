// The options of the commands that build a lab.
#pragma once

#include "weir/cli/common/command.h"
#include "weir/lab/lab_options.h"

namespace weir::cli {

struct LabRequest {
  std::string name;
  bool capture = false;
  bool picks_engine_io = false;
  lab::LabOptions options{};
};

// What every lab takes.
void add_lab_options(po::options_description& options);
// Of one that runs a scenario to its end.
po::options_description lab_run_options();
void add_slowdown_option(po::options_description& options);

// From those of the options above that the command has.
LabRequest lab_request(const Parsed& parsed, const std::string& default_name);
std::string name_for_a_run();

}  // namespace weir::cli
