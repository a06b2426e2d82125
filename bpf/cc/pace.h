// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What every rate control gives back. Everything under cc/ is fixed-point C that compiles into both
// eBPF and C++, so it has no floating point, no signed division and only bounded loops.
#pragma once

#include <linux/types.h>

#define WEIR_INLINE static inline __attribute__((always_inline))
#define WEIR_NEVER_NS (~0ULL)

struct weir_pace {
  __u64 rate_bps;
  __u64 window_bytes;  // 0: no window
  // When the rate may next rise with no packet to prompt it. A pacer that would hold a packet past
  // this time runs the timer first; otherwise one slow gap would outlast the whole recovery.
  __u64 review_ns;
};

// What a host counts of one queue pair, for the controller.
struct weir_usage {
  __u64 sent_bytes;  // of data frames
  __u64 cnps;
};

WEIR_INLINE __u64 weir_min(__u64 a, __u64 b) { return a < b ? a : b; }
WEIR_INLINE __u64 weir_max(__u64 a, __u64 b) { return a > b ? a : b; }
