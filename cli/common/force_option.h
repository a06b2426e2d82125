// --force, which each command has that writes files.
#pragma once

#include "weir/cli/common/command.h"
#include "weir/os/output.h"

namespace weir::cli {

inline void add_force_option(po::options_description& options) {
  options.add_options()("force",
                        "also replace files that Weir did not write, or that were changed");
}

// Throws InputError if it is given to a command that `writes` nothing this time.
inline os::Force force_of(const Parsed& parsed, bool writes = true) {
  if (!parsed.has("force")) return os::Force::no;
  if (!writes) throw InputError("--force has no effect without -o; give that, or leave it out");
  return os::Force::yes;
}

}  // namespace weir::cli
