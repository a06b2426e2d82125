#include "weir/lab/sonic/kept_process.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/files.h"
#include "weir/os/stream.h"

namespace weir::lab {
namespace {

// Many start at once.
constexpr std::chrono::minutes kDaemonStartTimeout{2};

}  // namespace

KeptProcess::KeptProcess(std::string name, os::Command command, std::filesystem::path socket)
    : name_(std::move(name)),
      command_(std::move(command)),
      socket_(std::move(socket)),
      log_(os::check(::open((socket_.string() + ".log").c_str(),
                            O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                     "create the log of " + name_)) {
  command_.output = command_.errors = log_.get();
  start();
}

void KeptProcess::start() {
  process_.reset();
  std::filesystem::remove(socket_);
  os::write_file(socket_.string() + ".pid", fmt::format("{}\n", process_.emplace(command_).pid()));
}

void KeptProcess::await_listening() {
  os::Deadline(kDaemonStartTimeout)
      .wait_until(
          [&] {
            if (!is_running()) {
              throw RunError(fmt::format("{} ended as it started; its log ends:\n{}", name_,
                                         os::tail_of(socket_.string() + ".log")));
            }
            return os::Stream::try_connect(socket_, name_).has_value();
          },
          name_ + " to start");
}

void KeptProcess::restart() {
  start();
  await_listening();
  outage_.end();
}

bool KeptProcess::tend(Time now, Time restart_after, const Warn& warn) {
  if (is_running()) return false;
  if (!outage_.has_begun()) warn(outage_.begin(now, name_));
  if (!outage_.is_restart_due(now, restart_after)) return false;
  restart();
  warn(outage_.end_by_restart(now, name_));
  return true;
}

}  // namespace weir::lab
