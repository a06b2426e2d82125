#include "weir/plugins/native_algorithm.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <utility>
#include <vector>

#include "weir/core/error.h"

namespace weir::plugins {
namespace {

struct CallInProgress {
  weir_guard guard;
  sigjmp_buf way_out;
  bool is_running;
  const char* problem;
  unsigned line;
  uintptr_t address;  // of the instruction that faulted, or 0
};
thread_local CallInProgress current_call;

[[noreturn]] void abandon_call(const char* problem, unsigned line) {
  current_call.problem = problem;
  current_call.line = line;
  siglongjmp(current_call.way_out, 1);
}

void on_bad_access(int signal, siginfo_t* /*info*/, [[maybe_unused]] void* context) {
  if (!current_call.is_running) {
    // Not the user's, so it takes its usual course.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
#if defined(__x86_64__)
  current_call.address =
      static_cast<uintptr_t>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#endif
  abandon_call("memory outside the state is used; check the pointer", 0);
}

}  // namespace

void NativeAlgorithm::Unload::operator()(void* library) const { ::dlclose(library); }

NativeAlgorithm::NativeAlgorithm(const OwnAlgorithm& algorithm)
    : compiled_(algorithm), library_(::dlopen(compiled_.shared_library().c_str(), RTLD_NOW)) {
  if (!library_) {
    throw MissingFeature(fmt::format(
        "{} was compiled and cannot be loaded ({}); set TMPDIR to a folder that is not noexec",
        algorithm.file, ::dlerror()));
  }
  control_ = reinterpret_cast<decltype(control_)>(::dlsym(library_.get(), "weir_own_control"));
  call_guarded_ =
      reinterpret_cast<decltype(call_guarded_)>(::dlsym(library_.get(), "weir_call_guarded"));
  if (control_ == nullptr || call_guarded_ == nullptr)
    throw InputError(algorithm.file + " hides its entry point; remove its visibility pragma");
  struct sigaction handler {};
  handler.sa_sigaction = on_bad_access;
  // The jump out of the handler restores no signal mask, since saving one costs a system call.
  handler.sa_flags = SA_SIGINFO | SA_NODEFER;
  ::sigaction(SIGSEGV, &handler, &earlier_handler_);
}

NativeAlgorithm::~NativeAlgorithm() { ::sigaction(SIGSEGV, &earlier_handler_, nullptr); }

void NativeAlgorithm::control(weir_call& call) const {
  current_call.guard.fail = abandon_call;
  if (sigsetjmp(current_call.way_out, 0) != 0) report_failure(call);
  current_call.is_running = true;
  call_guarded_(control_, &call, &current_call.guard);
  current_call.is_running = false;
}

void NativeAlgorithm::report_failure(const weir_call& call) const {
  current_call.is_running = false;
  const weir_guard& guard = current_call.guard;
  size_t line = current_call.line;
  if (Dl_info library{}; line == 0 && ::dladdr(reinterpret_cast<void*>(control_), &library) != 0) {
    const auto base = reinterpret_cast<uintptr_t>(library.dli_fbase);
    std::vector<uintptr_t> offsets{std::exchange(current_call.address, 0) - base};
    for (size_t back = 0; back < std::min<size_t>(WEIR_GUARD_TRAIL, guard.steps); ++back) {
      const void* after_call = guard.trail[(guard.steps - back) % WEIR_GUARD_TRAIL];
      offsets.push_back(reinterpret_cast<uintptr_t>(after_call) - 1 - base);
    }
    line = compiled_.line_at(offsets);
  }
  const Time now = 1_ns * static_cast<int64_t>(call.signal.now_ns);
  throw RunError(
      compiled_.describe(line, fmt::format("at {}, {}", approximately(now), current_call.problem)));
}

}  // namespace weir::plugins
