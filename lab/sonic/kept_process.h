#pragma once

#include "weir/core/immovable.h"
#include "weir/lab/state/outage.h"
#include "weir/os/process.h"

namespace weir::lab {

using Warn = std::function<void(const std::string& text)>;

// A daemon of the lab that is started again some time after it dies, as a service manager would.
// Beside its socket are SOCKET.pid and SOCKET.log.
class KeptProcess : Immovable {
 public:
  // Starts it.
  KeptProcess(std::string name, os::Command command, std::filesystem::path socket);

  // Throws RunError if it ends first.
  void await_listening();
  // True if it has just been started again, and listens.
  bool tend(Time now, Time restart_after, const Warn& warn);
  bool is_running() const { return process_ && !process_->exit_status(); }
  // For one that hangs.
  void end() { process_.reset(); }
  void restart();

  std::string address() const { return "unix:" + socket_.string(); }

 private:
  void start();

  std::string name_;
  os::Command command_;
  std::filesystem::path socket_;
  os::Fd log_;
  std::optional<os::Process> process_;
  Outage outage_;
};

}  // namespace weir::lab
