#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "weir/core/immovable.h"

namespace weir::lab {

// A thread that is stopped for as long as this lives. One that spins on memory, as ib_write_lat
// does for its peer's WRITE, makes no call by which it could be told from one that computes. So it
// is stepped, to see whether its registers come round to where they were.
class HeldThread : Immovable {
 public:
  struct Loop {
    uint64_t address;  // its lowest
    bool counts;       // one register goes up or down by one, and no other changes
  };

  // Null if it has ended, has a signal to handle, or has a debugger.
  static std::unique_ptr<HeldThread> stop(pid_t thread);

  explicit HeldThread(pid_t traced) : thread_(traced) {}
  ~HeldThread();

  // Nothing unless it is in a short loop that changes no more than a count.
  std::optional<Loop> find_loop();

 private:
  // False if it has ended, or has stopped for a signal of its own.
  bool await_stop();

  pid_t thread_;
  bool has_ended_ = false;
  int signal_ = 0;  // to be passed on
};

}  // namespace weir::lab
