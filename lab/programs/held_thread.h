#pragma once

#include <sys/types.h>

#include <memory>

#include "weir/core/immovable.h"

namespace weir::lab {

// A thread that was spinning on memory, as ib_write_lat does for its peer's WRITE, and is stopped
// for as long as this lives. Such a thread makes no call by which it could be told from one that
// computes, so it is stepped, to see whether its registers come round to where they were.
class HeldThread : Immovable {
 public:
  // Null if it is doing anything else, or if a debugger has it.
  static std::unique_ptr<HeldThread> if_spinning(pid_t thread);

  explicit HeldThread(pid_t traced) : thread_(traced) {}
  ~HeldThread();

 private:
  // False if it has ended, or has stopped for a signal of its own.
  bool await_stop();
  bool is_spinning();

  pid_t thread_;
  bool has_ended_ = false;
  int signal_ = 0;  // to be passed on
};

}  // namespace weir::lab
