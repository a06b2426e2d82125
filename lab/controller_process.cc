#include "weir/lab/controller_process.h"

#include <fmt/format.h>

#include <csignal>

#include "weir/core/error.h"
#include "weir/lab/state/lab_folder.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

constexpr const char* kSocket = "controller.sock";
// It may have a user's tuner to start first.
constexpr std::chrono::seconds kStartTimeout{90};
constexpr std::chrono::seconds kEndTimeout{3};

std::vector<std::string> controller_arguments(const fs::path& folder,
                                              const std::vector<std::string>& driver_options) {
  std::vector<std::string> arguments{os::own_program("bin/weir"),
                                     "controller",
                                     folder / kScenarioInForce,
                                     "--quiet",
                                     "--listen",
                                     "unix:" + (folder / kSocket).string(),
                                     "--metrics",
                                     "unix:" + (folder / "metrics.sock").string()};
  arguments.insert(arguments.end(), driver_options.begin(), driver_options.end());
  return arguments;
}

}  // namespace

ControllerProcess::ControllerProcess(const fs::path& ovs_folder, const NetworkNamespace& home,
                                     const std::vector<std::string>& driver_options)
    : socket_(ovs_folder / kSocket),
      start_(kStartTimeout),
      process_({.arguments = controller_arguments(ovs_folder, driver_options),
                .network_namespace = home.fd()}) {}

bool ControllerProcess::is_listening() {
  if (const std::optional<int> status = process_.exit_status()) {
    const bool bad_input = *status == static_cast<int>(ExitStatus::bad_input);
    throw Error(bad_input ? ExitStatus::bad_input : ExitStatus::run_failed,
                fmt::format("the controller ended with status {} as it started", *status));
  }
  start_.check(kAwaited);
  if (std::optional<os::Stream> stream = os::Stream::try_connect(socket_, "the controller"))
    rpc_.emplace(std::move(*stream));
  return rpc_.has_value();
}

ControllerProcess::~ControllerProcess() {
  ::kill(process_.pid(), SIGTERM);
  process_.await_exit(kEndTimeout);
}

}  // namespace weir::lab
