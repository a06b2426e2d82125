// What a user's algorithm, compiled for this machine, shares with the program that has loaded it.
#pragma once

#define WEIR_GUARD_TRAIL 16
// The verifier follows a million instructions at most.
#define WEIR_GUARD_MOST_STEPS 1000000UL
#define WEIR_GUARD_MOST_STACK_BYTES 65536UL

// Each thread has its own.
struct weir_guard {
  // It does not return. A line of 0 is to be found from the trail.
  void (*fail)(const char* problem, unsigned line);
  unsigned long stack_floor;
  unsigned long steps;                  // basic blocks entered in this call
  const void* trail[WEIR_GUARD_TRAIL];  // the last of those, by `steps`
};

struct weir_call;
typedef int weir_control_function(struct weir_call* call);

// guard.c defines it. The program looks it up in the library.
void weir_call_guarded(weir_control_function* control, struct weir_call* call,
                       struct weir_guard* own);
