// The kernel makes rdtsc raise SIGSEGV. So the program must neither block that signal nor take over
// its handler; and no new program may inherit the trap, since its loader reads the counter.
#include "weir/verbs/library/cycle_counter.h"

#if defined(__x86_64__)

#include <pthread.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "weir/verbs/library/libc.h"
#include "weir/verbs/library/virtual_time.h"

namespace weir::verbs::library {
namespace {

std::atomic<bool> has_handler = false;
thread_local bool has_joined = false;
// A thread that has read the real counter must not see it go back.
thread_local uint64_t own_lead = 0;
struct sigaction programs_action {};

// False if the fault is of another instruction.
bool emulate_rdtsc(greg_t* registers) {
  const auto* code = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);  // NOLINT(*-int-to-ptr)
  const bool is_rdtscp = code[0] == 0x0f && code[1] == 0x01 && code[2] == 0xf9;
  if (!is_rdtscp && (code[0] != 0x0f || code[1] != 0x31)) return false;
  const uint64_t cycles = read_cycles() + own_lead;
  registers[REG_RAX] = static_cast<uint32_t>(cycles);
  registers[REG_RDX] = static_cast<uint32_t>(cycles >> 32U);
  if (is_rdtscp) registers[REG_RCX] = 0;
  registers[REG_RIP] += is_rdtscp ? 3 : 2;
  return true;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (info->si_code == SI_KERNEL &&
      emulate_rdtsc(static_cast<ucontext_t*>(context)->uc_mcontext.gregs))
    return;
  const struct sigaction action = programs_action;
  if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0) programs_action = {};
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    const struct sigaction fatal {};
    WEIR_LIBC(sigaction)(signal, &fatal, nullptr);
    ::raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

const sigset_t* without_faults(int how, const sigset_t* set, sigset_t& copy) {
  if (!has_handler || set == nullptr || how == SIG_UNBLOCK) return set;
  copy = *set;
  ::sigdelset(&copy, SIGSEGV);
  return &copy;
}

bool is_trapped() {
  int mode = PR_TSC_ENABLE;
  if (has_handler) ::prctl(PR_GET_TSC, &mode);
  return mode != PR_TSC_ENABLE;
}

void lift_trap() { ::prctl(PR_SET_TSC, PR_TSC_ENABLE); }

template <class Start, class... Arguments>
auto untrapped(Start start, Arguments... arguments) {
  if (!is_trapped()) return start(arguments...);
  lift_trap();
  const auto result = start(arguments...);
  ::prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
  return result;
}

// For execl() and its kin, which libc does not pass through execve().
struct ArgumentList {
  ArgumentList(const char* first, va_list rest) {
    words[0] = const_cast<char*>(first);
    for (size_t i = 1; i + 1 < words.size() && words[i - 1] != nullptr; ++i)
      words[i] = va_arg(rest, char*);
  }
  std::array<char*, 1024> words{};
};

}  // namespace

uint64_t real_cycles() { return __builtin_ia32_rdtsc(); }

void trap_cycle_counter() {
  if (!has_handler.exchange(true)) {
    struct sigaction ours {};
    ours.sa_sigaction = on_fault;
    ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART;
    WEIR_LIBC(sigaction)(SIGSEGV, &ours, &programs_action);
    ::pthread_atfork(nullptr, nullptr, [] {
      lift_trap();
      has_joined = false;
    });
  }
  join_trap(false);
}

void join_trap(bool is_late) {
  if (has_joined || !has_handler) return;
  has_joined = true;
  sigset_t faults;
  ::sigemptyset(&faults);
  ::sigaddset(&faults, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  if (is_trapped()) return;
  // The thread that opens the device shares its counter with those that it starts.
  if (is_late) own_lead = real_cycles() - read_cycles();
  ::prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" {

int sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept {
  if (!has_handler) return WEIR_LIBC(sigaction)(signal, action, old);
  struct sigaction wanted = action == nullptr ? programs_action : *action;
  if (signal == SIGSEGV) {
    if (old != nullptr) *old = programs_action;
    programs_action = wanted;
    return 0;
  }
  ::sigdelset(&wanted.sa_mask, SIGSEGV);
  return WEIR_LIBC(sigaction)(signal, action == nullptr ? nullptr : &wanted, old);
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (!has_handler || number != SIGSEGV) return WEIR_LIBC(signal)(number, handler);
  const sighandler_t old = programs_action.sa_handler;
  programs_action = {};
  programs_action.sa_handler = handler;
  return old;
}

int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  sigset_t copy;
  return WEIR_LIBC(sigprocmask)(how, without_faults(how, set, copy), old);
}

int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  sigset_t copy;
  return WEIR_LIBC(pthread_sigmask)(how, without_faults(how, set, copy), old);
}

int execve(const char* path, char* const* words, char* const* variables) noexcept {
  return untrapped(WEIR_LIBC(execve), path, words, variables);
}
int execvpe(const char* name, char* const* words, char* const* variables) noexcept {
  return untrapped(WEIR_LIBC(execvpe), name, words, variables);
}
int fexecve(int file, char* const* words, char* const* variables) noexcept {
  return untrapped(WEIR_LIBC(fexecve), file, words, variables);
}
int execv(const char* path, char* const* words) noexcept { return execve(path, words, environ); }
int execvp(const char* name, char* const* words) noexcept { return execvpe(name, words, environ); }

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const ArgumentList list(first, rest);
  va_end(rest);
  return execv(path, list.words.data());
}
int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const ArgumentList list(first, rest);
  va_end(rest);
  return execvp(name, list.words.data());
}
int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const ArgumentList list(first, rest);
  char** const variables = va_arg(rest, char**);
  va_end(rest);
  return execve(path, list.words.data(), variables);
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* words, char* const* variables) {
  return untrapped(WEIR_LIBC(posix_spawn), child, path, actions, attributes, words, variables);
}
int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* words, char* const* variables) {
  return untrapped(WEIR_LIBC(posix_spawnp), child, name, actions, attributes, words, variables);
}
int system(const char* script) { return untrapped(WEIR_LIBC(system), script); }
FILE* popen(const char* script, const char* mode) {
  return untrapped(WEIR_LIBC(popen), script, mode);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace weir::verbs::library

#else

namespace weir::verbs::library {

uint64_t real_cycles() { return 0; }
void trap_cycle_counter() {}
void join_trap(bool /*is_late*/) {}

}  // namespace weir::verbs::library

#endif
