// The keys of `transport`, `switching` and `load_balancing`.
#pragma once

#include "weir/core/config/switching.h"
#include "weir/core/config/transport.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

// clang-format off
struct Marking : Section {
  Marking()
      : Section("marking",
                "The `ecn` thresholds of a transport. If you give only one, the other keeps the "
                "ratio that the two have under `auto`") {}

  AutoKey<Bytes> kmin{this, "kmin", {0_B, kLargestBuffer}, by_default("auto"),
      "No packet is marked up to this queue depth"};
  AutoKey<Bytes> kmax{this, "kmax", {0_B, kLargestBuffer}, by_default("auto"),
      "Every packet is marked beyond this queue depth"};
};

struct Roce : Section {
  Roce() : Section("roce", "RoCEv2, whose flow control and rate control are the policy's") {}
};

struct Infiniband : Section {
  Infiniband() : Section("infiniband", "Credits, virtual lanes and adaptive routing") {}

  AutoKey<Bytes> lane_buffer{this, "lane_buffer", {1_B, 1024_MiB}, by_default("auto"),
      "What each virtual lane of a port can receive; at least a frame and 64 bytes. `auto` is 128 "
      "KiB, or what keeps the link busy, and at most the lane's share of `buffer`"};
};

struct Uec : Section {
  Uec() : Section("uec", "Ultra Ethernet: spraying, trimming, selective retransmission and NSCC") {}

  Key<uint32_t> paths{this, "paths", {1, 256}, by_default(UecSettings{}.paths),
      "Entropy values to spray over"};
  Key<bool> trimming{this, "trimming", {}, by_default("on"),
      "Whether a full queue trims a packet to its header and forwards that. If not, it drops the "
      "packet"};
  AutoKey<Time> target_delay{this, "target_delay", {100_ns, 1_s}, by_default("auto"),
      "The queue delay that NSCC aims for. `auto` is 3/4 of the longest idle round trip, or all "
      "of it without trimming"};
  AutoKey<Bytes> queue{this, "queue", {1_B, kLargestBuffer}, by_default("auto"),
      "The size of an egress queue; at least a frame. `auto` is what the link sends in the "
      "longest idle round trip, or five times that without trimming"};
  Row ecn{this, "ecn", mapping<Marking>(), by_default("{}"),
      "The marking thresholds. With `auto`, they are drain times of 1/5 and 4/5 of the longest "
      "idle round trip"};
};

struct Tcp : Section {
  Tcp() : Section("tcp", "ns-3's TCP, over lossy queues") {}

  Key<TcpSettings::Control> cc{this, "cc", {"cubic", "dctcp"}, by_default("cubic"),
      "TCP's congestion control"};
  Key<uint32_t> initial_window{this, "initial_window", {1, 10'000},
      by_default(TcpSettings{}.initial_window), "The initial congestion window, in segments"};
  AutoKey<Bytes> queue{this, "queue", {1_B, kLargestBuffer}, by_default("auto"),
      "The size of an egress queue; at least a frame. `auto` is an eighth of the free buffer"};
  Row ecn{this, "ecn", mapping<Marking>(), by_default("{}"),
      "DCTCP's marking thresholds. With `auto`, both are a drain time of the longest idle round "
      "trip"};
};

struct Transport : Section {
  Transport()
      : Section("transport",
                "The transport protocol that the hosts use. The meanings of `auto` are RoCE's, "
                "and [other transports](rivals.md#transports) differ") {}

  // In the order of TransportKind.
  KindKey<Roce, Infiniband, Uec, Tcp> kind{this, by_default("roce"),
      "All but `roce` run only in simulation"};
  AutoKey<uint32_t> ack_every{this, "ack_every", {1, 4096}, by_default("auto"),
      "Packets between requests for an ACK. `auto` is 8, or 1 if a [rate control](algorithms.md) "
      "acts on ACKs. A message's last packet always asks"};
  AutoKey<Bytes> window{this, "window", {1_B, kLargestBuffer, "none"}, by_default("none"),
      "The most payload that a queue pair may have unacknowledged"};
  AutoKey<Time> timeout{this, "timeout", {1_us, 10_s}, by_default("auto"),
      "The retransmission timeout. `auto` is the time to drain every switch's buffer through the "
      "slowest link, counting at least four switches. It is at least half the watchdog's "
      "`restore`, and is kept between 1 ms and 1 s"};
  Key<uint32_t> retries{this, "retries", {0, 100}, by_default(TransportSettings{}.retries),
      "Timeouts in a row after which the queue pair, and the run, fails"};
};

struct Switching : Section {
  enum class Kind : uint8_t { packet, scheduled };

  Switching() : Section("switching", "A [scheduled fabric](rivals.md#scheduled-fabrics)") {}

  Key<Kind> kind{this, "kind", {"packet", "scheduled"}, by_default("scheduled"),
      "`scheduled` makes all the switches one chassis"};
  Key<Bytes> cell{this, "cell", {64_B, 16_KiB}, by_default(ScheduledSettings{}.cell),
      "A cell's payload"};
  Key<Bytes> cell_header{this, "cell_header", {0_B, 64_B},
      by_default(ScheduledSettings{}.cell_framing.header), "The header added to each cell"};
  Key<Bytes> credit{this, "credit", {1_B, 1_MiB}, derived("One frame"),
      "What an egress grants at a time; at least a frame"};
};

struct Balancing : Section {
  // Those of LoadBalancing come first.
  enum class Kind : uint8_t { ecmp, flowlet, adaptive, spray, automatic };

  Balancing() : Section("load_balancing", "[Load balancing](rivals.md#load-balancing)") {}

  Key<Kind> kind{this, "kind", {"ecmp", "flowlet", "adaptive", "spray", "auto"},
      by_default("flowlet"), "How a switch picks among its shortest paths"};
  Key<Time> gap{this, "gap", {1_ns, 1_s}, by_default(SwitchingSettings{}.flowlet_gap),
      "With `flowlet`, how long a flow must be idle before it may change path"};
};
// clang-format on

}  // namespace weir::formats::keys
