// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The tc programs for the rate controls of cc/sender.h. They run after those of host.bpf.c and
// share their maps, so a host that has only DCQCN loads none of this. Only the lab does, where a
// queue pair's frames cross one at a time; so there is no lock.
#include "weir/bpf/cc/host_path.h"
#include "weir/bpf/parse.h"
#include "weir/bpf/queue_pair.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define WEIR_BTH_ACK_REQUEST 0x80000000U
#define WEIR_AETH_KIND_MASK 0x60U
#define WEIR_AETH_NAK 0x60U

WEIR_MAP(senders, ARRAY, BPF_F_MMAPABLE, 0, __u32, struct weir_sender);  // by slot

// The BTH's last word, and on an ACK the byte after it.
struct weir_sequence {
  __be32 psn;
  __u8 syndrome;
} __attribute__((packed));

// A user's file is linked in its place.
__attribute__((weak)) WEIR_FUNCTION int weir_own_control(struct weir_call* call) {
  return call != 0;
}

WEIR_FUNCTION int weir_run_algorithm(struct weir_sender* sender) {
  if (!sender) return 0;
  if (sender->setup.algorithm == WEIR_OWN_ALGORITHM) return weir_own_control(&sender->call);
  weir_run_built_in(sender);
  return 0;
}

WEIR_INLINE void weir_run(struct weir_sender* sender, void* context) {
  (void)context;
  weir_run_algorithm(sender);
}

WEIR_INLINE __u64 weir_virtual_now_ns(void) {
  const struct weir_shared* host = weir_entry(&shared, 0);
  return host ? host->virtual_now_ns : 0;
}

// Null unless this is data or an ACK of a queue pair that has such a rate control. Otherwise it
// fills in the frame, but for its trailer. It is not inlined, since a user's algorithm has only
// the stack that its callers leave.
static WEIR_FUNCTION struct weir_sender* weir_find_sender(struct __sk_buff* skb, __u32 direction,
                                                          struct weir_frame* frame) {
  struct weir_packet packet = {};
  if (!weir_parse(skb, &packet) || !packet.bth_offset) return 0;
  // No ACK answers a READ, a datagram or a CNP.
  if (packet.opcode >= WEIR_OPCODE_READ_REQUEST && packet.opcode != WEIR_OPCODE_ACK) return 0;
  const struct weir_qp_key key = weir_key_of(&packet, direction);
  const __u32* slot = bpf_map_lookup_elem(&slots, &key);
  struct weir_sender* sender = slot ? weir_entry(&senders, *slot) : 0;
  if (!sender || sender->setup.algorithm == WEIR_NO_ALGORITHM) return 0;
  struct weir_sequence sequence;
  const __u32 offset = packet.bth_offset + __builtin_offsetof(struct weir_bth, psn);
  if (bpf_skb_load_bytes(skb, offset, &sequence, sizeof(sequence)) != 0) return 0;
  *frame = weir_frame_of(&packet);
  frame->psn = bpf_ntohl(sequence.psn) & WEIR_PSN_MASK;
  frame->asks_for_ack = (bpf_ntohl(sequence.psn) & WEIR_BTH_ACK_REQUEST) != 0;
  frame->is_nak =
      frame->kind == WEIR_ACK && (sequence.syndrome & WEIR_AETH_KIND_MASK) == WEIR_AETH_NAK;
  return sender;
}

WEIR_FUNCTION int weir_run_egress(struct weir_sender* sender, struct weir_frame* frame) {
  return sender && frame && weir_sender_egress(sender, weir_virtual_now_ns(), frame, weir_run, 0);
}

WEIR_FUNCTION int weir_run_ingress(struct weir_sender* sender, const struct weir_frame* frame) {
  if (sender && frame) weir_sender_ingress(sender, weir_virtual_now_ns(), frame, weir_run, 0);
  return 0;
}

WEIR_INLINE int weir_append_trailer(struct __sk_buff* skb, const struct weir_trailer* trailer) {
  const __u32 end = skb->len;
  return bpf_skb_change_tail(skb, end + sizeof(*trailer), 0) == 0 &&
         bpf_skb_store_bytes(skb, end, trailer, sizeof(*trailer), 0) == 0;
}

WEIR_INLINE int weir_strip_trailer(struct __sk_buff* skb, struct weir_trailer* trailer) {
  const __u32 end = skb->len - sizeof(*trailer);
  return bpf_skb_load_bytes(skb, end, trailer, sizeof(*trailer)) == 0 &&
         bpf_skb_change_tail(skb, end, 0) == 0;
}

SEC("tc")
int weir_cc_egress(struct __sk_buff* skb) {
  struct weir_frame frame;
  struct weir_sender* sender = weir_find_sender(skb, WEIR_EGRESS, &frame);
  if (!sender || !weir_run_egress(sender, &frame)) return WEIR_PASS;
  return weir_append_trailer(skb, &frame.trailer) ? WEIR_PASS : TC_ACT_SHOT;
}

SEC("tc")
int weir_cc_ingress(struct __sk_buff* skb) {
  struct weir_frame frame;
  struct weir_sender* sender = weir_find_sender(skb, WEIR_INGRESS, &frame);
  if (!sender) return WEIR_PASS;
  if (sender->setup.has_telemetry && !weir_strip_trailer(skb, &frame.trailer)) return TC_ACT_SHOT;
  weir_run_ingress(sender, &frame);
  return WEIR_PASS;
}

// Never attached: the loader runs it, with a slot in cb[0].
SEC("tc")
int weir_cc_timer(struct __sk_buff* skb) {
  struct weir_sender* sender = weir_entry(&senders, skb->cb[0]);
  if (sender) weir_sender_on_timer(sender, weir_virtual_now_ns(), weir_run, 0);
  return WEIR_PASS;
}
