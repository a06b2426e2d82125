#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>

#include "support/command_test.h"
#include "weir/service/blocking_client.h"

namespace weir::test {

using ::testing::HasSubstr;

// Its OVS folder is empty, so every write is lost. The lab's tests give it a real one.
class Daemon : public CommandTest {
 protected:
  Arguments command(const Arguments& extra) const {
    Arguments arguments{"controller",
                        write("fabric.yaml",
                              "topology: {kind: star, hosts: 2}\npolicy: {controller: {kind: "
                              "adaptive, interval: 1ms}}"),
                        "--ovs", path("tmp")};
    arguments.insert(arguments.end(), extra.begin(), extra.end());
    return arguments;
  }

  void launch(Arguments extra) {
    if (std::ranges::count(extra, "--listen") == 0)
      extra.insert(extra.end(), {"--listen", "unix:" + path("c.sock")});
    Arguments arguments = command(extra);
    arguments.insert(arguments.begin(), binary_path("bin/weir"));
    const os::Fd errors(
        ::open(path("said").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    process.emplace(os::Command{.arguments = arguments, .errors = errors.get()});
    os::Deadline().wait_until(
        [&] { return text_of(path("said")).find("waiting for OVSDB") != std::string::npos; },
        "the daemon");
  }

  service::BlockingClient connect() const {
    return service::BlockingClient(os::Stream::connect(path("c.sock"), "the daemon"));
  }

  // The first that it has logged: of --metrics, or else of --listen.
  std::string tcp_address() const {
    const std::string said = text_of(path("said"));
    const size_t start = said.find("127.0.0.1:");
    return said.substr(start, said.find('\n', start) - start);
  }

  std::optional<os::Process> process;
};

}  // namespace weir::test
