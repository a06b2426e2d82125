// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Runs cc/host_path.h on the maps, for the queue pairs that the loader has paired.
#pragma once

#include "weir/bpf/maps.h"

// As much of it as the parser has read.
WEIR_INLINE struct weir_frame weir_frame_of(const struct weir_packet* packet) {
  struct weir_frame frame = {.kind = WEIR_DATA,
                             .is_marked = (packet->tos & WEIR_ECN_MASK) == WEIR_ECN_CONGESTED};
  if (packet->opcode == WEIR_OPCODE_CNP) frame.kind = WEIR_CNP;
  if (packet->opcode == WEIR_OPCODE_ACK) {
    frame.kind = WEIR_ACK;
    frame.is_marked = packet->has_becn;
  }
  return frame;
}

WEIR_INLINE struct weir_qp_key weir_key_of(const struct weir_packet* packet, __u32 direction) {
  return (struct weir_qp_key){direction == WEIR_INGRESS ? packet->source : packet->destination,
                              packet->destination_qp, direction};
}

// Null if it is not paired. Otherwise the outcome is told which it is.
WEIR_INLINE struct weir_qp* weir_find_qp(const struct weir_packet* packet, __u32 direction,
                                         struct weir_outcome* outcome) {
  struct weir_qp_key key = weir_key_of(packet, direction);
  const __u32* slot = bpf_map_lookup_elem(&slots, &key);
  if (!slot) return 0;
  outcome->slot = *slot;
  struct weir_qp* qp = weir_entry(&queue_pairs, outcome->slot);
  if (qp) outcome->own_qp = qp->own_qp;
  return qp;
}

// One queue pair's entries in the maps.
struct weir_slot {
  struct weir_qp* qp;
  struct weir_qp_state* state;
  struct weir_path path;
};

// False if the outcome's queue pair is of no class.
WEIR_INLINE int weir_open_slot(const struct weir_outcome* outcome, struct weir_slot* slot) {
  const struct weir_class* class =
      weir_class_of(weir_policy_of(outcome->generation), outcome->priority);
  slot->state = weir_entry(&states, outcome->slot);
  slot->qp = weir_entry(&queue_pairs, outcome->slot);
  if (!class || !slot->state || !slot->qp) return 0;
  slot->path = (struct weir_path){.params = &class->cc,
                                  .feedback_on_acks = class->feedback_on_acks,
                                  .cc = &slot->state->cc,
                                  .mark_to_echo = &slot->state->mark_to_echo,
                                  .usage = &slot->qp->usage};
  return 1;
}

// To the loader and the tracer. The slot's lock must be held.
WEIR_INLINE void weir_publish_pace(const struct weir_slot* slot, struct weir_outcome* outcome) {
  const struct weir_pace pace = weir_cc_pace(slot->path.cc, slot->path.params);
  outcome->old_rate_bps = slot->qp->pace.rate_bps;
  outcome->rate_bps = pace.rate_bps;
  if (outcome->rate_bps != outcome->old_rate_bps) outcome->events |= 1U << WEIR_EVENT_RATE;
  slot->qp->pace = pace;
}

// Also moves the outcome's departure time.
WEIR_FUNCTION int weir_qp_send(struct weir_outcome* outcome, __u32 frame_bytes) {
  struct weir_slot slot;
  if (!outcome || !weir_open_slot(outcome, &slot)) return 0;
  bpf_spin_lock(&slot.state->lock);
  weir_path_send_data(slot.path, outcome->now_ns, frame_bytes);
  weir_publish_pace(&slot, outcome);
  if (pacer == WEIR_PACER_DEPARTURE_TIME) {
    const __u64 wire_bytes = frame_bytes + WEIR_PREAMBLE_AND_GAP_BYTES;
    outcome->departure = weir_max(outcome->departure, slot.state->next_departure);
    slot.state->next_departure =
        outcome->departure + wire_bytes * WEIR_BIT_TICKS_PER_BYTE_SECOND / outcome->rate_bps;
  }
  bpf_spin_unlock(&slot.state->lock);
  return 0;
}

// The ICRC leaves out the byte that holds BECN, and RoCE has no UDP checksum.
WEIR_INLINE void weir_qp_send_ack(struct __sk_buff* skb, const struct weir_packet* packet,
                                  const struct weir_outcome* outcome) {
  struct weir_slot slot;
  if (!weir_open_slot(outcome, &slot) || !weir_path_send_ack(slot.path)) return;
  __u8 becn = WEIR_BTH_BECN >> 24;
  bpf_skb_store_bytes(skb, packet->bth_offset + __builtin_offsetof(struct weir_bth, destination_qp),
                      &becn, 1, 0);
}

// Whether a CNP is due.
WEIR_INLINE int weir_qp_receive(const struct weir_frame* frame, struct weir_outcome* outcome) {
  struct weir_slot slot;
  if (!weir_open_slot(outcome, &slot)) return 0;
  bpf_spin_lock(&slot.state->lock);
  const int is_cnp_due = weir_path_receive(slot.path, outcome->now_ns, frame);
  if (frame->kind != WEIR_DATA) weir_publish_pace(&slot, outcome);
  bpf_spin_unlock(&slot.state->lock);
  return is_cnp_due;
}

enum weir_prompt { WEIR_TIMER, WEIR_ORDER };

WEIR_INLINE void weir_qp_prompt(enum weir_prompt prompt, struct weir_outcome* outcome) {
  struct weir_slot slot;
  if (!weir_open_slot(outcome, &slot)) return;
  bpf_spin_lock(&slot.state->lock);
  if (prompt == WEIR_ORDER) {
    weir_cc_on_order(slot.path.cc, slot.path.params, outcome->now_ns, slot.qp->order);
  } else {
    weir_cc_on_timer(slot.path.cc, slot.path.params, outcome->now_ns);
  }
  weir_publish_pace(&slot, outcome);
  bpf_spin_unlock(&slot.state->lock);
}
