// How one of a workload's commands is started in its host.
#pragma once

#include <optional>

#include "weir/os/process.h"

namespace weir::lab {

struct ShellPlace {
  pid_t holder;  // of the host's namespaces
  std::string host;
  size_t host_number;
  size_t workload;
  bool has_machines_root;
};

struct User {
  uid_t id = 0;
  gid_t group = 0;
};

// The one who called sudo; or root, if nobody did. Throws InputError.
User invoking_user();

// Its streams are left to the caller.
os::Command shell_in_host(const ShellPlace& place, User user, const std::string& script);

}  // namespace weir::lab
