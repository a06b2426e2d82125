#include "weir/agent/daemon/process/signals.h"

#include <csignal>
#include <initializer_list>

namespace weir::agent {
namespace {

sigset_t handled_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) ::sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void block_signals() {
  const sigset_t signals = handled_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

SignalAction poll_signals() {
  const sigset_t signals = handled_signals();
  const timespec no_wait{};
  const int signal = ::sigtimedwait(&signals, nullptr, &no_wait);
  if (signal < 0) return SignalAction::none;
  return signal == SIGHUP ? SignalAction::reload : SignalAction::stop;
}

}  // namespace weir::agent
