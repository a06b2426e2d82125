// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The one interface to rate control, for the kernel programs and the simulator alike. Each event
// takes the time as an argument and returns the pace that holds after it.
#pragma once

#include "weir/bpf/cc/dcqcn.h"
#include "weir/bpf/cc/pace.h"

enum weir_cc_kind { WEIR_CC_NONE, WEIR_CC_DCQCN };

struct weir_cc_params {
  __u32 kind;
  __u64 line_rate_bps;
  __u64 cnp_interval_ns;  // the least time between two CNPs for one queue pair
  struct weir_dcqcn_params dcqcn;
};

// One queue pair's state, as sender and as receiver. It starts as all zeros.
struct weir_cc_state {
  __u64 next_cnp_ns;
  __u64 limit_bps;  // the controller's; 0: none
  struct weir_dcqcn_state dcqcn;
};

WEIR_INLINE struct weir_pace weir_cc_pace(const struct weir_cc_state* s,
                                          const struct weir_cc_params* p) {
  struct weir_pace pace = {p->line_rate_bps, 0, WEIR_NEVER_NS};
  if (p->kind == WEIR_CC_DCQCN) pace = weir_dcqcn_pace(&s->dcqcn, p->line_rate_bps);
  if (s->limit_bps) pace.rate_bps = weir_min(pace.rate_bps, s->limit_bps);
  return pace;
}

// What a controller tells one queue pair.
struct weir_pace_order {
  __u64 limit_bps;   // a ceiling over rate control; 0: none
  __u64 resume_bps;  // the rate from which rate control goes on; 0: its own
};

WEIR_INLINE struct weir_pace weir_cc_on_order(struct weir_cc_state* s,
                                              const struct weir_cc_params* p, __u64 now_ns,
                                              struct weir_pace_order order) {
  s->limit_bps = order.limit_bps;
  if (p->kind == WEIR_CC_DCQCN && order.resume_bps) {
    weir_dcqcn_resume(&s->dcqcn, &p->dcqcn, p->line_rate_bps, now_ns, order.resume_bps);
  }
  return weir_cc_pace(s, p);
}

WEIR_INLINE struct weir_pace weir_cc_on_send(struct weir_cc_state* s,
                                             const struct weir_cc_params* p, __u64 now_ns,
                                             __u32 frame_bytes) {
  if (p->kind == WEIR_CC_DCQCN) {
    weir_dcqcn_on_send(&s->dcqcn, &p->dcqcn, p->line_rate_bps, now_ns, frame_bytes);
  }
  return weir_cc_pace(s, p);
}

WEIR_INLINE struct weir_pace weir_cc_on_timer(struct weir_cc_state* s,
                                              const struct weir_cc_params* p, __u64 now_ns) {
  if (p->kind == WEIR_CC_DCQCN) weir_dcqcn_on_timer(&s->dcqcn, &p->dcqcn, p->line_rate_bps, now_ns);
  return weir_cc_pace(s, p);
}

WEIR_INLINE struct weir_pace weir_cc_on_cnp(struct weir_cc_state* s, const struct weir_cc_params* p,
                                            __u64 now_ns) {
  if (p->kind == WEIR_CC_DCQCN) weir_dcqcn_on_cnp(&s->dcqcn, &p->dcqcn, p->line_rate_bps, now_ns);
  return weir_cc_pace(s, p);
}

// An ACK tells DCQCN nothing, unless it stands in for a CNP.
WEIR_INLINE struct weir_pace weir_cc_on_ack(struct weir_cc_state* s, const struct weir_cc_params* p,
                                            __u64 now_ns, int echoes_mark) {
  return echoes_mark ? weir_cc_on_cnp(s, p, now_ns) : weir_cc_pace(s, p);
}

// The notification point: whether the receiver of a CE-marked packet answers it with a CNP.
WEIR_INLINE int weir_cc_on_mark(struct weir_cc_state* s, const struct weir_cc_params* p,
                                __u64 now_ns) {
  if (p->kind != WEIR_CC_DCQCN || now_ns < s->next_cnp_ns) return 0;
  s->next_cnp_ns = now_ns + p->cnp_interval_ns;
  return 1;
}
