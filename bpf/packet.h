// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Headers, and what the programs know of a packet.
#pragma once

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "weir/bpf/cc/host_path.h"
#include "weir/bpf/host_maps.h"

// A function that is verified once, whoever calls it and with whatever. It has to test its
// pointers. What every packet goes through is inlined instead, since a return is slow where the
// kernel guards against speculation.
#define WEIR_FUNCTION __attribute__((noinline))
#define WEIR_READ_ONCE(value) (*(const volatile __u64*)&(value))
// On to any other filter of the interface.
#define WEIR_PASS TC_ACT_UNSPEC

#define WEIR_ROCE_PORT 4791
#define WEIR_OPCODE_READ_REQUEST 0x0c  // those of its responses follow, up to the next
#define WEIR_OPCODE_ACK 0x11
#define WEIR_OPCODE_CNP 0x81
#define WEIR_FIRST_UNCONNECTED_OPCODE 0x40
#define WEIR_LARGEST_ACK_BYTES 90  // over IPv6, with two VLAN tags
#define WEIR_QP_MASK 0xffffffU
#define WEIR_BTH_BECN 0x40000000U
#define WEIR_FCS_BYTES 4
#define WEIR_PREAMBLE_AND_GAP_BYTES 20
#define WEIR_VLAN_TAG_BYTES 4
#define WEIR_VLAN_ID_MASK 0xfffU
#define WEIR_VLAN_PRIORITY_SHIFT 13

// InfiniBand's base transport header.
struct weir_bth {
  __u8 opcode;
  __u8 flags;
  __be16 partition_key;
  __be32 destination_qp;  // in the low 24 bits
  __be32 psn;
};

struct weir_packet {
  struct weir_address source;
  struct weir_address destination;
  __u32 traits;  // as a rule has them
  __u32 destination_qp;
  __u16 source_port;
  __u16 destination_port;
  __u16 ip_offset;
  __u16 bth_offset;   // 0 unless it is RoCE
  __u16 ip_start[6];  // of its IP header: all that marking changes
  __u8 tos;
  __u8 opcode;
  __u8 has_becn;
};

// What has been decided about a packet so far.
struct weir_outcome {
  __u64 generation;  // read once, so that one policy decides all of it
  __u64 hash;
  __u64 now_ns;
  __u64 departure;  // in ticks
  __u64 rate_bps;
  __u64 old_rate_bps;
  __u32 slot;  // if own_qp is not 0
  __u32 own_qp;
  __u32 way;  // in the flow table; WEIR_WAYS: it has no entry
  __u32 priority;
  __u32 packets;
  __u32 events;
};

WEIR_INLINE __u32 weir_segments(const struct __sk_buff* skb) {
  __u32 segments = skb->gso_segs;
  return segments ? segments : 1;
}
