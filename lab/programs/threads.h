// Whether threads are asleep, as /proc tells.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "weir/os/fd.h"

namespace weir::lab {

// Of a process of this machine. One that waits for the disk, or for a core, counts as running.
std::vector<pid_t> running_threads(pid_t process);

// All the processes of one host.
class HostThreads {
 public:
  // `holder` is in the host's mount namespace.
  explicit HostThreads(pid_t holder);

  // With the `starters`, which are their parents outside the host.
  bool are_asleep(const std::vector<pid_t>& starters);

 private:
  os::Fd proc_;
  std::vector<std::string> last_sleepers_;
};

}  // namespace weir::lab
