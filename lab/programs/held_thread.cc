#include "weir/lab/programs/held_thread.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <vector>

#include "weir/os/wait.h"

namespace weir::lab {

std::unique_ptr<HeldThread> HeldThread::stop(pid_t thread) {
  if (::ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return nullptr;
  auto held = std::make_unique<HeldThread>(thread);
  ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  return held->await_stop() ? std::move(held) : nullptr;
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

namespace {

// Nothing if more than a count differs. Otherwise, whether that does.
std::optional<bool> differs_by_count(user_regs_struct earlier, const user_regs_struct& later) {
  using Words = std::array<uint64_t, sizeof(user_regs_struct) / sizeof(uint64_t)>;
  earlier.eflags = later.eflags;
  const auto before = std::bit_cast<Words>(earlier);
  const auto after = std::bit_cast<Words>(later);
  size_t counts = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i] == after[i]) continue;
    if (after[i] != before[i] + 1 && after[i] != before[i] - 1) return std::nullopt;
    ++counts;
  }
  return counts > 1 ? std::nullopt : std::optional(counts == 1);
}

}  // namespace

std::optional<HeldThread::Loop> HeldThread::find_loop() {
  constexpr size_t kMostSteps = 32;
  constexpr uint16_t kSyscall = 0x050f;
  std::vector<user_regs_struct> seen;
  while (seen.size() <= kMostSteps) {
    user_regs_struct now{};
    // A step into a system call might never end.
    if (::ptrace(PTRACE_GETREGS, thread_, nullptr, &now) != 0 ||
        static_cast<int64_t>(now.orig_rax) >= 0 ||
        static_cast<uint16_t>(::ptrace(PTRACE_PEEKTEXT, thread_, now.rip, nullptr)) == kSyscall)
      break;
    const auto last_pass =
        std::find_if(seen.rbegin(), seen.rend(),
                     [&](const user_regs_struct& earlier) { return earlier.rip == now.rip; });
    if (const auto counts =
            last_pass == seen.rend() ? std::nullopt : differs_by_count(*last_pass, now))
      return Loop{
          std::ranges::min_element(seen.rbegin(), last_pass + 1, {}, &user_regs_struct::rip)->rip,
          *counts};
    seen.push_back(now);
    if (::ptrace(PTRACE_SINGLESTEP, thread_, nullptr, nullptr) != 0 || !await_stop()) break;
  }
  return std::nullopt;
}

#else

std::optional<HeldThread::Loop> HeldThread::find_loop() { return std::nullopt; }

#endif

}  // namespace weir::lab
