#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>

namespace weir::lab {

struct HostMount {
  std::filesystem::path source;  // on the machine
  std::filesystem::path target;  // in a folder that need not be writable, such as /sys/class
};

// Shows them, read-only, in the mount namespace of that process and nowhere else. Each target's
// parent is replaced there by a copy with room for it.
void mount_in_host(pid_t process, std::span<const HostMount> mounts);
// The same for a target that is there already.
void cover_in_host(pid_t process, const HostMount& mount);

}  // namespace weir::lab
