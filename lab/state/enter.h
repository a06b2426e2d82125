#pragma once

#include <map>

#include "weir/lab/state/lab_folder.h"

#include "weir/json/json.h"

namespace weir::lab {

struct EnterRequest {
  std::string node;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment{};
  bool network_only = false;  // with the machine's files and processes
  bool on_terminal = false;
};

// Runs a command on a host of a lab, or among its switches, and returns its exit status. `status`
// is the lab's own. Throws InputError if it has no such node.
int run_on(const LabEntry& lab, const Json& status, EnterRequest request);

}  // namespace weir::lab
