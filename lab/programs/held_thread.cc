#include "weir/lab/programs/held_thread.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <vector>

#include "weir/os/wait.h"

namespace weir::lab {

std::unique_ptr<HeldThread> HeldThread::if_spinning(pid_t thread) {
  if (::ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return nullptr;
  auto held = std::make_unique<HeldThread>(thread);
  ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  return held->await_stop() && held->is_spinning() ? std::move(held) : nullptr;
}

HeldThread::~HeldThread() {
  // If it was killed meanwhile, its parent hears of that only once this process has.
  if (!has_ended_ && ::ptrace(PTRACE_DETACH, thread_, nullptr, static_cast<long>(signal_)) != 0)
    await_stop();
}

bool HeldThread::await_stop() {
  const auto bound = std::chrono::steady_clock::now() + os::kDefaultTimeout;
  int status = 0;
  pid_t found = 0;
  while ((found = ::waitpid(thread_, &status, WNOHANG | __WALL)) == 0 &&
         std::chrono::steady_clock::now() < bound)
    ::usleep(1);
  has_ended_ = found <= 0 || !WIFSTOPPED(status);
  if (has_ended_) return false;
  const bool is_ours = status >> 16U == PTRACE_EVENT_STOP;
  if (!is_ours && WSTOPSIG(status) != SIGTRAP) signal_ = WSTOPSIG(status);
  return WSTOPSIG(status) == SIGTRAP;
}

#if defined(__x86_64__)

bool HeldThread::is_spinning() {
  constexpr size_t kLongestLoop = 32;  // instructions
  constexpr uint16_t kSyscall = 0x050f;
  std::vector<user_regs_struct> seen;
  while (seen.size() <= kLongestLoop) {
    user_regs_struct now{};
    if (::ptrace(PTRACE_GETREGS, thread_, nullptr, &now) != 0) return false;
    // A step into a system call might never end.
    const bool is_in_call = static_cast<int64_t>(now.orig_rax) >= 0;
    if (is_in_call ||
        static_cast<uint16_t>(::ptrace(PTRACE_PEEKTEXT, thread_, now.rip, nullptr)) == kSyscall)
      return false;
    if (std::ranges::any_of(seen, [&](const user_regs_struct& earlier) {
          return std::memcmp(&earlier, &now, sizeof(now)) == 0;
        }))
      return true;
    seen.push_back(now);
    if (::ptrace(PTRACE_SINGLESTEP, thread_, nullptr, nullptr) != 0 || !await_stop()) return false;
  }
  return false;
}

#else

bool HeldThread::is_spinning() { return false; }

#endif

}  // namespace weir::lab
