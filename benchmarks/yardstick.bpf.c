// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What `weir bench agent` measures the host programs against.
#include "weir/bpf/mark.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("tc")
int weir_nothing(struct __sk_buff* skb) {
  (void)skb;
  return WEIR_PASS;
}

// Gives every IPv4 packet one DSCP, by the host programs' own routine.
SEC("tc")
int weir_dscp_only(struct __sk_buff* skb) {
  struct iphdr ip;
  if (skb->protocol == bpf_htons(ETH_P_IP) &&
      bpf_skb_load_bytes(skb, ETH_HLEN, &ip, sizeof(ip)) == 0)
    weir_set_tos_v4(skb, ETH_HLEN, (__u16*)&ip, 26 << 2 | (ip.tos & WEIR_ECN_MASK));
  return WEIR_PASS;
}
