// The keys of workloads that are real programs, and of their recordings.
#pragma once

#include "weir/core/config/queue_pair.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

inline constexpr Time kLongestRecordedTimeout = 60_s;

// clang-format off
struct RealPrograms : Section {
  RealPrograms() : Section("command", "[Real programs](verbs.md), which only a lab runs") {}

  Row run{this, "run",
      map_of("a shell command, or a list of them, for each host or range of hosts",
          either({name_of_one("a command"), list_of(name_of_one("commands"), 1)})),
      required("{h0: ib_write_bw, h1: ib_write_bw h0}"),
      "The commands that each host runs. They all start together, and the workload is done when "
      "all have ended"};
  Key<bool> as_root{this, "as_root", {}, implied(false),
      "Whether the commands run as root, and not as the user who called sudo"};
  Key<Time> hung_after{this, "hung_after", {1_s, 1_s * 86400}, by_default(30_s),
      "The run fails if the commands move no data for this long, in real time"};
};

struct RecordedConnection : Section {
  RecordedConnection() : Section("connection", "Two queue pairs of a `recording`") {}

  Row from{this, "from", one_host(), required("h1"),
      "The host of the connection's first queue pair"};
  Row to{this, "to", one_host(), required("h0"),
      "The host of the connection's second queue pair. It may be the same as `from`"};
  Key<uint32_t> from_nic{this, "from_nic", {0, 255}, implied(0),
      "Which NIC of the `from` host is used, counted from 0"};
  Key<uint32_t> to_nic{this, "to_nic", from_nic.values, implied(0),
      "Which NIC of the `to` host is used, counted from 0"};
  Key<uint32_t> udp_port{this, "udp_port", {0, 65535}, required("49152"),
      "The UDP source port, by which switches choose the connection's path"};
  Key<uint32_t> mtu{this, "mtu", {256, 4096}, required("4096"),
      "The payload of a packet in bytes, unless the topology's `mtu` is smaller"};
  Key<Time> timeout{this, "timeout", {1_us, kLongestRecordedTimeout},
      derived("The transport's"), "How long a sender waits for an ACK"};
  Key<uint32_t> reads_at_once{this, "reads_at_once", {1, kMostReadsAtOnce},
      implied(int{kMostReadsAtOnce}), "The READs that each end may have under way"};
};

struct RecordedRequests : Section {
  RecordedRequests()
      : Section("recording", "[What real programs sent](verbs.md#record-and-replay) in a lab") {}

  Row connections{this, "connections", list_of(mapping<RecordedConnection>()), no_default(),
      "The recorded connections. The first has queue pairs 0 and 1, the second 2 and 3, and so on"};
  Row requests{this, "requests", text_of("a line for each"), no_default(),
      "The work requests, in [this format](verbs.md#the-format-of-a-recording)"};
  Row frames{this, "frames", requests.type, no_default(),
      "What the hosts' kernels sent, such as TCP. InfiniBand leaves these frames out"};
  Key<Time> tail{this, "tail", {Time(), kLongestTime}, implied(Time()),
      "How long the programs kept running after their traffic ended"};
  Key<uint32_t> tail_after{this, "tail_after", {0, UINT32_MAX}, derived("The last"),
      "`tail` starts when this request completes. Requests are counted from 0"};
};
// clang-format on

}  // namespace weir::formats::keys
