// How a host's programs come to load Weir's libibverbs in place of the machine's.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "weir/os/process.h"

namespace weir::lab {

inline constexpr const char* kVerbsFolderInHost = "/dev/weir";

// The machine's folder that hosts see there.
inline std::filesystem::path verbs_folder() {
  return os::own_program("libexec/weir/verbs/weir-rsh").parent_path();
}

// For a host that has its own files. Preloading also gives virtual time to programs that load the
// library late, as MPI does; but on another root filesystem it might stop any program from
// starting.
inline std::map<std::string, std::string> verbs_variables(bool has_machines_root) {
  const std::string folder = kVerbsFolderInHost;
  std::map<std::string, std::string> variables{{"LD_LIBRARY_PATH", folder}};
  if (has_machines_root) variables["LD_PRELOAD"] = folder + "/libibverbs.so.1";
  return variables;
}

}  // namespace weir::lab
