// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Turns a queue pair's packets into the signals of cc/algorithm.h, for the kernel and the simulator
// alike. Packets are numbered from 0 in 64 bits here, and in 24 on the wire.
#pragma once

#include "weir/bpf/cc/frame.h"
#include "weir/bpf/cc/hpcc.h"
#include "weir/bpf/cc/swift.h"
#include "weir/bpf/cc/telemetry.h"
#include "weir/bpf/cc/timely.h"

#define WEIR_PSN_MASK 0xffffffU
#define WEIR_PROBES 16
#define WEIR_PROBES_IN_ROUND 8
// Bounds on an answer, so that the pacer's arithmetic holds.
#define WEIR_LONGEST_TIMER_NS 3600000000000ULL
#define WEIR_LARGEST_WINDOW_BYTES (1ULL << 40)

enum weir_algorithm { WEIR_NO_ALGORITHM, WEIR_TIMELY, WEIR_SWIFT, WEIR_HPCC, WEIR_OWN_ALGORITHM };

// From the policy and the topology.
struct weir_sender_setup {
  __u32 algorithm;
  __u32 has_telemetry;
  __u64 line_rate_bps;
  __u64 base_rtt_ns;
  __u32 payload_bytes;
  __u32 wire_bytes;
  __u64 switches;
  union {
    struct weir_timely_params timely;
    struct weir_swift_params swift;
    struct weir_hpcc_params hpcc;
  } params;
};

// A packet that is being timed. RoCE carries no timestamp, so the sender keeps some.
struct weir_probe {
  __u64 end;  // its number plus one
  __u64 sent_ns;
};

// All zeros but for the setup, at first.
struct weir_sender {
  struct weir_sender_setup setup;
  __u64 next;  // the packet after the last that left; 0 until one has
  __u64 sent_end;
  __u64 acked_end;
  __u64 round_end;      // 0: the next packet to ask for an ACK sets it
  __u64 ambiguous_end;  // an ACK up to here may answer either of two copies
  __u64 has_had_nak;
  __u64 rtt_ns;
  __u64 next_probe_ns;
  __u64 probes_sent;
  __u64 probes_ended;
  struct weir_probe probes[WEIR_PROBES];
  struct weir_trailer last_report;
  struct weir_trailer to_echo;  // as a receiver
  struct weir_call call;
};

// Runs the algorithm on `sender->call`. Each backend has its own way to reach a user's.
typedef void (*weir_runner)(struct weir_sender* sender, void* context);

WEIR_INLINE void weir_run_built_in(struct weir_sender* s) {
  const struct weir_signal* signal = &s->call.signal;
  struct weir_pace* pace = &s->call.pace;
  void* state = s->call.state;
  if (s->setup.algorithm == WEIR_TIMELY) {
    weir_timely_control((struct weir_timely_state*)state, &s->setup.params.timely, signal, pace);
  } else if (s->setup.algorithm == WEIR_SWIFT) {
    weir_swift_control((struct weir_swift_state*)state, &s->setup.params.swift, signal, pace);
  } else if (s->setup.algorithm == WEIR_HPCC) {
    weir_hpcc_control((struct weir_hpcc_state*)state, &s->setup.params.hpcc, signal, pace);
  }
}

// The algorithm's pace, within that of cc/rate_control.h, which has the controller's limit.
WEIR_INLINE struct weir_pace weir_sender_pace(const struct weir_sender* s, struct weir_pace most) {
  if (s->next == 0) return most;
  struct weir_pace pace = s->call.pace;
  pace.rate_bps = weir_min(pace.rate_bps, most.rate_bps);
  return pace;
}

WEIR_INLINE void weir_tell(struct weir_sender* s, enum weir_cc_event event, __u64 now_ns,
                           weir_runner run, void* context) {
  struct weir_signal* signal = &s->call.signal;
  struct weir_pace* pace = &s->call.pace;
  signal->event = event;
  signal->now_ns = now_ns;
  signal->line_rate_bps = s->setup.line_rate_bps;
  signal->base_rtt_ns = s->setup.base_rtt_ns;
  signal->payload_bytes = s->setup.payload_bytes;
  signal->wire_bytes = s->setup.wire_bytes;
  signal->switches = s->setup.switches;
  signal->sent_packets = s->sent_end;
  signal->acked_packets = s->acked_end;
  signal->rtt_ns = s->rtt_ns;
  const __u64 review_ns = pace->review_ns;
  run(s, context);
  signal->newly_acked = signal->has_new_rtt = signal->ends_round = 0;
  signal->is_marked = signal->hop_count = 0;
  pace->rate_bps = weir_clamp(pace->rate_bps, WEIR_LEAST_RATE_BPS, s->setup.line_rate_bps);
  pace->window_bytes = weir_min(pace->window_bytes, WEIR_LARGEST_WINDOW_BYTES);
  if (pace->review_ns != review_ns && pace->review_ns != WEIR_NEVER_NS) {
    pace->review_ns = weir_clamp(pace->review_ns, now_ns + WEIR_SHORTEST_TIMER_NS,
                                 now_ns + WEIR_LONGEST_TIMER_NS);
  }
}

// A timer is caught up before any other event, so only a waiting packet needs it to fire.
WEIR_INLINE void weir_sender_on_timer(struct weir_sender* s, __u64 now_ns, weir_runner run,
                                      void* context) {
  if (s->next == 0 || now_ns < s->call.pace.review_ns) return;
  s->call.pace.review_ns = WEIR_NEVER_NS;
  weir_tell(s, WEIR_ON_TIMER, now_ns, run, context);
}

// The first packet of a round is always timed, and then some at even intervals.
WEIR_INLINE void weir_start_probe(struct weir_sender* s, __u64 now_ns) {
  const int starts_round = s->round_end == 0;
  const __u64 in_use = s->probes_sent - s->probes_ended;
  if (starts_round) s->round_end = s->next;
  if (s->next <= s->ambiguous_end || in_use >= WEIR_PROBES) return;
  if (!starts_round && (now_ns < s->next_probe_ns || in_use == WEIR_PROBES - 1)) return;
  struct weir_probe* probe = &s->probes[s->probes_sent++ % WEIR_PROBES];
  probe->end = s->next;
  probe->sent_ns = now_ns;
  s->next_probe_ns = now_ns + s->rtt_ns / WEIR_PROBES_IN_ROUND;
}

WEIR_INLINE void weir_sender_on_send(struct weir_sender* s, __u64 now_ns, __u32 psn,
                                     int asks_for_ack, weir_runner run, void* context) {
  weir_sender_on_timer(s, now_ns, run, context);
  const __u64 number = s->acked_end + ((psn - s->acked_end) & WEIR_PSN_MASK);
  if (s->next == 0) {
    const struct weir_pace unchecked = {s->setup.line_rate_bps, 0, WEIR_NEVER_NS};
    s->call.pace = unchecked;
    s->rtt_ns = s->setup.base_rtt_ns;
    weir_tell(s, WEIR_ON_START, now_ns, run, context);
  } else if (number < s->next) {
    s->probes_ended = s->probes_sent;
    s->round_end = 0;
    // After a NAK the receiver discards the first copies. After a timeout it may not have.
    if (!s->has_had_nak) {
      s->ambiguous_end = s->sent_end;
      weir_tell(s, WEIR_ON_TIMEOUT, now_ns, run, context);
    }
  }
  s->has_had_nak = 0;
  s->next = number + 1;
  s->sent_end = weir_max(s->sent_end, s->next);
  if (asks_for_ack) weir_start_probe(s, now_ns);
  weir_tell(s, WEIR_ON_SEND, now_ns, run, context);
}

// A probe whose own ACK was lost gives no sample, since a later ACK would overstate it.
WEIR_INLINE int weir_end_probes(struct weir_sender* s, __u64 now_ns, int is_nak) {
  for (int i = 0; i < WEIR_PROBES && s->probes_ended != s->probes_sent; i++) {
    const struct weir_probe* probe = &s->probes[s->probes_ended % WEIR_PROBES];
    if (probe->end > s->acked_end) break;
    s->probes_ended++;
    if (probe->end != s->acked_end || is_nak) continue;
    s->rtt_ns = weir_max(now_ns - probe->sent_ns, 1);
    return 1;
  }
  return 0;
}

WEIR_INLINE void weir_sender_on_ack(struct weir_sender* s, __u64 now_ns,
                                    const struct weir_frame* ack, weir_runner run, void* context) {
  const __u64 newly = (ack->psn + (ack->is_nak ? 0U : 1U) - s->acked_end) & WEIR_PSN_MASK;
  if (s->next == 0 || newly > s->sent_end - s->acked_end) return;  // overtaken by a later ACK
  weir_sender_on_timer(s, now_ns, run, context);
  struct weir_signal* signal = &s->call.signal;
  s->acked_end += newly;
  s->has_had_nak |= ack->is_nak;
  signal->newly_acked = newly;
  signal->has_new_rtt = (__u64)weir_end_probes(s, now_ns, ack->is_nak);
  signal->is_marked = ack->is_marked;
  if (s->round_end && s->acked_end >= s->round_end) {
    signal->ends_round = 1;
    s->round_end = 0;
  }
  if (s->setup.has_telemetry) {
    weir_read_hops(&s->last_report, &ack->trailer, signal);
    s->last_report = ack->trailer;
  }
  weir_tell(s, ack->is_nak ? WEIR_ON_NAK : WEIR_ON_ACK, now_ns, run, context);
}
