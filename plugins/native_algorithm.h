#pragma once

#include <csignal>
#include <memory>

#include "weir/bpf/cc/algorithm.h"
#include "weir/core/immovable.h"
#include "weir/plugins/compiler.h"
#include "weir/plugins/guard.h"

namespace weir::plugins {

// A user's algorithm, loaded into this process. The guards turn its mistakes into errors. They are
// no sandbox: it runs with all of the process's rights.
class NativeAlgorithm : Immovable {
 public:
  explicit NativeAlgorithm(const OwnAlgorithm& algorithm);
  ~NativeAlgorithm();

  // Threads may call it at once, if they do not block SIGSEGV. Throws RunError, with the user's
  // file and line.
  void control(weir_call& call) const;

 private:
  struct Unload {
    void operator()(void* library) const;
  };

  [[noreturn]] void report_failure(const weir_call& call) const;

  CompiledAlgorithm compiled_;
  std::unique_ptr<void, Unload> library_;
  weir_control_function* control_ = nullptr;
  decltype(&weir_call_guarded) call_guarded_ = nullptr;
  struct sigaction earlier_handler_ {};
};

}  // namespace weir::plugins
