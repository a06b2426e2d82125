#include "weir/os/background.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "weir/core/error.h"
#include "weir/os/stream.h"

namespace weir::os {

void DaemonProcess::log_to(const std::filesystem::path& file) {
  const Fd log(check(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                     "open " + file.string()));
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(log.get(), stream);
}

// A byte of exit status, and then the text.
void DaemonProcess::report(int status, std::string_view message) {
  const std::string bytes = static_cast<char>(status) + std::string(message);
  if (starter_) ::send(starter_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  starter_ = Fd();
}

void DaemonProcess::daemonize(const std::function<void(DaemonProcess&)>& body, int starter) {
  constexpr int kStarter = 3;
  ::setsid();
  ::dup2(starter, kStarter);
  ::fcntl(kStarter, F_SETFD, FD_CLOEXEC);
  ::closefrom(kStarter + 1);
  DaemonProcess self{Fd(kStarter)};
  ExitStatus status = ExitStatus::run_failed;
  try {
    ::dup2(Fd(::open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
    self.log_to("/dev/null");
    body(self);
    status = ExitStatus::done;
  } catch (const Error& error) {
    self.report(static_cast<int>(error.status()), error.what());
  } catch (const std::exception& error) {
    self.report(static_cast<int>(status), error.what());
  } catch (const Interrupted&) {
    self.report(static_cast<int>(status), "interrupted");
  }
  std::_Exit(static_cast<int>(status));
}

void DaemonProcess::start(const std::function<void(DaemonProcess&)>& body, Deadline deadline,
                          std::string_view name) {
  auto [ours, theirs] = socket_pair();
  std::fflush(nullptr);
  const pid_t child = check(::fork(), fmt::format("start {}", name));
  if (child == 0) daemonize(body, theirs.get());
  theirs = Fd();
  try {
    deadline.wait(ours.get(), POLLIN, fmt::format("{} to start", name));
  } catch (...) {
    // It answers once it has cleaned up.
    ::kill(child, SIGTERM);
    pollfd answer{ours.get(), POLLIN, 0};
    ::poll(&answer, 1, std::chrono::milliseconds(3 * kDefaultTimeout).count());
    throw;
  }
  std::array<char, 16384> bytes;
  const ssize_t length = ::read(ours.get(), bytes.data(), bytes.size());
  if (length <= 0) throw RunError(fmt::format("{} was killed as it started", name));
  if (bytes[0] != 0)
    throw Error(static_cast<ExitStatus>(bytes[0]),
                std::string(bytes.data() + 1, bytes.data() + length));
}

}  // namespace weir::os
