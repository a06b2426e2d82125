// The processor's cycle counter, by which perftest measures, on the lab's time. Only x86-64 can
// trap it.
#pragma once

#include <cstdint>

namespace weir::verbs::library {

// Before it is trapped.
uint64_t real_cycles();
// For the calling thread, and those that it starts.
void trap_cycle_counter();
// For a thread that was there before, once some other has done that.
void join_trap(bool is_late = true);

}  // namespace weir::verbs::library
