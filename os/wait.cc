#include "weir/os/wait.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "weir/core/error.h"
#include "weir/os/fd.h"

namespace weir::os {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kSlice{100};

// Any thread may take the signal, and another read it.
std::atomic<int> pending_signal = 0;
static_assert(std::atomic<int>::is_always_lock_free);

extern "C" void note_signal(int signal) { pending_signal = signal; }

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(signal, &action, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN)
      sigaction(signal, &before, nullptr);  // nohup
  }
  std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
  if (const int signal = pending_signal; signal != 0) throw Interrupted{signal};
}

void clear_interrupt() { pending_signal = 0; }

void reraise(const Interrupted& interrupted) {
  std::signal(interrupted.signal, SIG_DFL);
  std::raise(interrupted.signal);
  std::_Exit(128 + interrupted.signal);
}

void sleep_for(milliseconds time) {
  throw_if_interrupted();
  ::poll(nullptr, 0, static_cast<int>(time.count()));
  throw_if_interrupted();
}

Deadline::Deadline(milliseconds bound) : bound_(bound) {}

void Deadline::check(std::string_view awaited) {
  throw_if_interrupted();
  const auto now = std::chrono::steady_clock::now();
  // Time for which this process was itself stopped is not the other side's fault.
  if (last_check_)
    waited_ += std::min<std::chrono::steady_clock::duration>(now - *last_check_, kSlice * 2);
  last_check_ = now;
  if (waited_ >= bound_) {
    throw RunError(fmt::format("waited {:g} s for {}",
                               std::chrono::duration<double>(bound_).count(), awaited));
  }
}

bool Deadline::poll_for(milliseconds slice, int fd, short events, std::string_view awaited) {
  check(awaited);
  pollfd request{fd, events, 0};
  const milliseconds left = std::chrono::ceil<milliseconds>(bound_ - waited_);
  const int ready = ::poll(&request, 1, static_cast<int>(std::min(slice, left).count()));
  if (ready < 0 && errno != EINTR) throw_errno(fmt::format("wait for {}", awaited));
  return ready > 0;
}

bool Deadline::poll_slice(int fd, short events, std::string_view awaited) {
  return poll_for(kSlice, fd, events, awaited);
}

void Deadline::wait(int fd, short events, std::string_view awaited) {
  while (!poll_slice(fd, events, awaited)) {
  }
}

void Deadline::wait_until(const std::function<bool()>& holds, std::string_view awaited) {
  while (!holds()) poll_for(milliseconds(2), -1, 0, awaited);
}

}  // namespace weir::os
