#pragma once

#include <filesystem>
#include <functional>

#include "weir/os/fd.h"
#include "weir/os/wait.h"

namespace weir::os {

// A copy of this process that outlives it, with a session of its own and none of its descriptors.
class DaemonProcess {
 public:
  // Runs `body` in the copy, and returns once that reports that it is ready. An Error that it
  // throws before then is thrown here. This process must have one thread.
  static void start(const std::function<void(DaemonProcess&)>& body, Deadline deadline,
                    std::string_view name);

  // Until then its output is discarded.
  void log_to(const std::filesystem::path& file);
  void report_ready() { report(0, ""); }

 private:
  explicit DaemonProcess(Fd starter) : starter_(std::move(starter)) {}
  [[noreturn]] static void daemonize(const std::function<void(DaemonProcess&)>& body, int starter);
  void report(int status, std::string_view message);

  Fd starter_;
};

}  // namespace weir::os
