#pragma once

#include "weir/lab/net/namespace.h"
#include "weir/os/process.h"
#include "weir/service/blocking_client.h"

namespace weir::lab {

// `weir controller`, on the lab's switches, and the engine's connection to it.
class ControllerProcess {
 public:
  ControllerProcess(const std::filesystem::path& ovs_folder, const NetworkNamespace& home,
                    const std::vector<std::string>& driver_options);
  // Lets it end a user's tuner in good order.
  ~ControllerProcess();

  // These throw if it has ended, or has taken too long to start.
  bool is_listening();
  void await_listening() {
    start_.wait_until([&] { return is_listening(); }, kAwaited);
  }

  // Throws RunError.
  Json call(const char* method, Json params, std::chrono::milliseconds bound) {
    return rpc_->call(method, std::move(params), os::Deadline(bound));
  }
  bool has_ended() const { return process_.exit_status().has_value(); }
  pid_t pid() const { return process_.pid(); }

 private:
  static constexpr const char* kAwaited = "the controller to start";

  std::filesystem::path socket_;
  os::Deadline start_;
  os::Process process_;
  std::optional<service::BlockingClient> rpc_;
};

}  // namespace weir::lab
