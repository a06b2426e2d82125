// SPDX-License-Identifier: MIT OR GPL-2.0-only
// DCQCN's reaction point (Zhu et al., "Congestion Control for Large-Scale RDMA Deployments",
// SIGCOMM 2015). Rates are bits a second, times nanoseconds, and fractions have 30 binary places.
//
// Its three timers never fire. Each call first catches up on the periods that have passed, which
// gives the same rates and needs no timer in the kernel.
#pragma once

#include "weir/bpf/cc/pace.h"

#define WEIR_DCQCN_FRACTION_BITS 30
#define WEIR_DCQCN_ONE (1ULL << WEIR_DCQCN_FRACTION_BITS)
// Increases replayed one by one in a call. By then the rate has met its target to within 2^-16.
#define WEIR_DCQCN_REPLAYED_ROUNDS 16
#define WEIR_DCQCN_PERIOD_BITS 22  // periods counted in one catch-up, so that products fit

struct weir_dcqcn_params {
  __u64 min_rate_bps;
  __u64 additive_step_bps;
  __u64 hyper_step_bps;
  __u64 byte_counter_bytes;  // 0: increases come from the timer alone
  __u64 alpha_period_ns;
  __u64 cut_period_ns;  // 0: cut on every CNP
  __u64 increase_period_ns;
  __u64 gain;                  // g
  __u32 fast_recovery_rounds;  // below WEIR_DCQCN_REPLAYED_ROUNDS
  __u32 clamp_target;          // whether every cut resets the target, or only one after an increase
};

// All zeros is a queue pair that has seen no CNP and sends at line rate.
struct weir_dcqcn_state {
  __u8 engaged;
  __u8 notified_this_period;
  __u8 cut_pending;
  __u64 rate_bps;
  __u64 target_bps;
  __u64 alpha;
  __u64 alpha_due_ns;
  __u64 cut_due_ns;
  __u64 increase_due_ns;
  __u64 counted_bytes;
  __u32 timer_rounds;
  __u32 byte_rounds;
};

WEIR_INLINE __u64 weir_dcqcn_scale(__u64 a, __u64 b) { return (a * b) >> WEIR_DCQCN_FRACTION_BITS; }

WEIR_INLINE void weir_dcqcn_update_alpha(struct weir_dcqcn_state* s,
                                         const struct weir_dcqcn_params* p, __u64 now_ns) {
  if (now_ns < s->alpha_due_ns) return;
  __u64 quiet = (now_ns - s->alpha_due_ns) / p->alpha_period_ns;
  s->alpha_due_ns += (quiet + 1) * p->alpha_period_ns;

  __u64 keep = WEIR_DCQCN_ONE - p->gain;
  s->alpha = weir_dcqcn_scale(s->alpha, keep) + (s->notified_this_period ? p->gain : 0);
  s->notified_this_period = 0;
  if (quiet >> WEIR_DCQCN_PERIOD_BITS) s->alpha = 0;
  // alpha * keep^quiet, by squaring.
  for (int bit = 0; bit < WEIR_DCQCN_PERIOD_BITS && quiet != 0; bit++, quiet >>= 1) {
    if (quiet & 1) s->alpha = weir_dcqcn_scale(s->alpha, keep);
    keep = weir_dcqcn_scale(keep, keep);
  }
}

// How far the next increase lifts the target: not at all in fast recovery, then additively, and by
// the hyper step once every counter in use has left fast recovery behind.
WEIR_INLINE __u64 weir_dcqcn_step(const struct weir_dcqcn_state* s,
                                  const struct weir_dcqcn_params* p) {
  if (weir_max(s->timer_rounds, s->byte_rounds) < p->fast_recovery_rounds) return 0;
  __u64 slowest =
      p->byte_counter_bytes ? weir_min(s->timer_rounds, s->byte_rounds) : s->timer_rounds;
  return slowest > p->fast_recovery_rounds ? p->hyper_step_bps : p->additive_step_bps;
}

WEIR_INLINE void weir_dcqcn_increase(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                     __u64 line_bps) {
  s->target_bps = weir_min(line_bps, s->target_bps + weir_dcqcn_step(s, p));
  s->rate_bps = (s->rate_bps + s->target_bps + 1) / 2;
}

WEIR_INLINE void weir_dcqcn_recover(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                    __u64 line_bps, __u64 now_ns) {
  for (int round = 0; round < WEIR_DCQCN_REPLAYED_ROUNDS; round++) {
    if (now_ns < s->increase_due_ns) return;
    weir_dcqcn_increase(s, p, line_bps);
    s->timer_rounds++;
    s->increase_due_ns += p->increase_period_ns;
  }
  if (now_ns < s->increase_due_ns) return;
  // From here on each round adds the same step, and the rate trails the target by one step.
  __u64 rounds = (now_ns - s->increase_due_ns) / p->increase_period_ns + 1;
  __u64 step = weir_dcqcn_step(s, p);
  __u64 rise = weir_min(rounds, 1ULL << WEIR_DCQCN_PERIOD_BITS) * step;
  s->increase_due_ns += rounds * p->increase_period_ns;
  s->rate_bps = weir_min(line_bps, s->target_bps + rise - step);
  s->target_bps = weir_min(line_bps, s->target_bps + rise);
}

WEIR_INLINE void weir_dcqcn_start_recovery(struct weir_dcqcn_state* s,
                                           const struct weir_dcqcn_params* p, __u64 now_ns) {
  s->timer_rounds = 0;
  s->byte_rounds = 0;
  s->counted_bytes = 0;
  s->cut_pending = 0;
  s->increase_due_ns = now_ns + p->increase_period_ns;
}

WEIR_INLINE void weir_dcqcn_cut(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                __u64 line_bps, __u64 now_ns) {
  weir_dcqcn_update_alpha(s, p, now_ns);
  if (p->clamp_target || s->timer_rounds || s->byte_rounds) s->target_bps = s->rate_bps;
  // rate * alpha / 2, with alpha shortened to 20 places so that terabit rates do not overflow.
  __u64 taken = (s->rate_bps * (s->alpha >> (WEIR_DCQCN_FRACTION_BITS - 20))) >> 21;
  s->rate_bps = weir_max(weir_min(p->min_rate_bps, line_bps), s->rate_bps - taken);
  weir_dcqcn_start_recovery(s, p, now_ns);
}

WEIR_INLINE void weir_dcqcn_on_timer(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                     __u64 line_bps, __u64 now_ns) {
  if (!s->engaged) return;
  if (s->cut_pending && s->cut_due_ns <= now_ns) {
    weir_dcqcn_recover(s, p, line_bps, s->cut_due_ns);
    weir_dcqcn_cut(s, p, line_bps, s->cut_due_ns);
  }
  weir_dcqcn_recover(s, p, line_bps, now_ns);
}

WEIR_INLINE void weir_dcqcn_on_send(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                    __u64 line_bps, __u64 now_ns, __u32 frame_bytes) {
  weir_dcqcn_on_timer(s, p, line_bps, now_ns);
  if (!s->engaged || !p->byte_counter_bytes || s->rate_bps == line_bps) return;
  s->counted_bytes += frame_bytes;
  if (s->counted_bytes < p->byte_counter_bytes) return;
  s->counted_bytes = 0;
  weir_dcqcn_increase(s, p, line_bps);
  s->byte_rounds++;
}

WEIR_INLINE void weir_dcqcn_on_cnp(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                   __u64 line_bps, __u64 now_ns) {
  if (s->engaged) {
    weir_dcqcn_on_timer(s, p, line_bps, now_ns);
    weir_dcqcn_update_alpha(s, p, now_ns);
    s->notified_this_period = 1;
  } else {
    s->engaged = 1;
    s->rate_bps = line_bps;
    s->target_bps = line_bps;
    s->alpha = WEIR_DCQCN_ONE;
    s->alpha_due_ns = now_ns + p->alpha_period_ns;
    s->cut_due_ns = now_ns;
    s->increase_due_ns = WEIR_NEVER_NS;
  }
  if (p->cut_period_ns == 0) {
    weir_dcqcn_cut(s, p, line_bps, now_ns);
  } else if (!s->cut_pending) {
    // All the CNPs of one period make one cut, at its end.
    s->cut_pending = 1;
    s->cut_due_ns += ((now_ns - s->cut_due_ns) / p->cut_period_ns + 1) * p->cut_period_ns;
  }
}

// Goes on from `rate_bps`, as its target too. Alpha stays, so the next cut is no deeper for it.
WEIR_INLINE void weir_dcqcn_resume(struct weir_dcqcn_state* s, const struct weir_dcqcn_params* p,
                                   __u64 line_bps, __u64 now_ns, __u64 rate_bps) {
  if (!s->engaged) {
    if (rate_bps >= line_bps) return;
    s->engaged = 1;
    s->alpha_due_ns = now_ns + p->alpha_period_ns;
    s->cut_due_ns = now_ns;
  }
  s->rate_bps = weir_min(line_bps, weir_max(p->min_rate_bps, rate_bps));
  s->target_bps = s->rate_bps;
  weir_dcqcn_start_recovery(s, p, now_ns);
}

WEIR_INLINE struct weir_pace weir_dcqcn_pace(const struct weir_dcqcn_state* s, __u64 line_bps) {
  struct weir_pace pace = {line_bps, 0, WEIR_NEVER_NS};
  if (s->engaged && s->rate_bps < line_bps) {
    pace.rate_bps = s->rate_bps;
    pace.review_ns = s->increase_due_ns;
  }
  return pace;
}
