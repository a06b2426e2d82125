// Linked with a user's algorithm in the simulator, which has no verifier. clang's instrumentation
// calls these.
#include "guard.h"

// Of this thread's call. Every basic block reads it, and with this model that takes no function
// call. The loader has little room for such variables, so it is only a pointer.
static _Thread_local struct weir_guard* guard __attribute__((tls_model("initial-exec")));

void weir_call_guarded(weir_control_function* control, struct weir_call* call,
                       struct weir_guard* own) {
  guard = own;
  guard->steps = 0;
  guard->stack_floor = (unsigned long)__builtin_frame_address(0) - WEIR_GUARD_MOST_STACK_BYTES;
  control(call);
}

#pragma GCC visibility push(hidden)

void __sanitizer_cov_trace_pc(void) {
  guard->trail[++guard->steps % WEIR_GUARD_TRAIL] = __builtin_return_address(0);
  if (guard->steps > WEIR_GUARD_MOST_STEPS)
    guard->fail("a loop has not ended after a million steps; give it a fixed bound", 0);
  if ((unsigned long)__builtin_frame_address(0) < guard->stack_floor)
    guard->fail("a function calls itself, which eBPF cannot; use a loop with a fixed bound", 0);
}

// What UBSan tells each handler starts with this.
struct weir_place {
  const char* file;
  unsigned line;
};

#define WEIR_HANDLE(check, problem) \
  void __ubsan_handle_##check(const struct weir_place* place) { guard->fail(problem, place->line); }

WEIR_HANDLE(divrem_overflow, "a division by zero; test the divisor first")
WEIR_HANDLE(out_of_bounds, "an index is outside its array; test it first")
WEIR_HANDLE(shift_out_of_bounds, "a shift is as wide as its type, or negative; bound it first")
WEIR_HANDLE(type_mismatch_v1, "a null pointer is used; test it first")
