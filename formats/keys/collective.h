// The keys of a collective, and those that jobs made of steps share.
#pragma once

#include <algorithm>

#include "weir/core/workload/collectives/collective.h"
#include "weir/core/workload/placement.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

inline constexpr uint32_t kMostRanks = UINT32_MAX;  // the reader says how many the fabric has
inline constexpr Values<Bytes> kSize{1_B, kLargestSize};
inline constexpr uint32_t kMostShares = 1024;
inline constexpr Values<double> kProportion{0, 1e15};
inline constexpr Values<double> kBusBandwidth{0, 1e6};

inline Words collective_algorithms() {
  Words names{"auto"};
  for (const CollectiveKind& kind : collective_kinds()) {
    if (std::ranges::count(names, kind.algorithm) == 0) names.push_back(kind.algorithm);
  }
  return names;
}

// By Protocol.
inline Words protocol_names() { return {"ll", "ll128", "simple"}; }

// clang-format off
struct SizeRange : Section {
  SizeRange() : Section("sweep", "A range of sizes, as `-b`, `-e` and `-f` of nccl-tests") {}

  Key<Bytes> from{this, "from", kSize, required("8KiB"), "The first size"};
  Key<Bytes> to{this, "to", kSize, required("64MiB"), "The upper limit on the sizes"};
  Key<int64_t> factor{this, "factor", {2, 1024}, by_default(2),
      "Each size is this many times the one before"};
};

struct OneCollective : Section {
  OneCollective()
      : Section("collective", "One [collective](workloads.md#collectives)",
                names_in(collective_kinds())) {}

  Row algorithm{this, "algorithm", 
      either({one_of(collective_algorithms()), list_of(one_of({"ring", "tree", "nvls"}), 1)}),
      by_default("auto"),
      "Each collective has [its own algorithms](workloads.md#collectives). With `auto` or a list, "
      "NCCL chooses, as with `NCCL_ALGO`"};
  Row protocol{this, "protocol",
      either({one_of({"auto"}), one_of(protocol_names()), list_of(one_of(protocol_names()), 1)}),
      implied("auto"), "NCCL's protocol for `ring`, `tree` and `nvls`, as `NCCL_PROTO`"};
  Row hosts{this, "hosts", host_list(), by_default("all"),
      "The hosts whose GPUs are the ranks, in order"};
  Key<Placement> placement{this, "placement", {"ordered", "random", "spread"},
      by_default("ordered"),
      "How ranks are assigned to hosts. `spread` puts neighbouring ranks under different leaves"};
  Row size{this, "size",
      either({kSize.type(), called("a list of sizes", list_of(kSize.type(), 1, kMostSizes)),
          mapping<SizeRange>()}), required("4MB"),
      "The size of the data. Several sizes, up to 64, run one after another as a sweep"};
  AutoKey<uint32_t> channels{this, "channels", {1, 64}, by_default("auto"),
      "How many copies of the algorithm share the data, as `NCCL_MIN_NCHANNELS` and "
      "`NCCL_MAX_NCHANNELS`. A `direct` collective has this many for each peer. "
      "[`auto`](nccl.md#channels) is NCCL's count"};
  Key<uint32_t> queue_pairs{this, "queue_pairs", {1, 64}, by_default(1),
      "Queue pairs for each connection, as `NCCL_IB_QPS_PER_CONNECTION`"};
  Key<Bytes> window{this, "window", {16_KiB, 4096_MiB}, by_default(CommunicatorSettings{}.window),
      "A connection's receive buffer under the Simple protocol, as `NCCL_BUFFSIZE`"};
  Key<uint32_t> ib_timeout{this, "ib_timeout", {1, 31},
      derived("20, unless `transport.timeout` is a time or the calibration is `ideal`"),
      "The retransmission timeout, as `NCCL_IB_TIMEOUT`: 4.096 us times 2 to this power, so 20 is "
      "4.3 s. A lost packet waits this long if no packet follows it"};
  Key<uint32_t> group_size{this, "group_size", {2, kMostRanks}, derived("All"),
      "Divides the ranks into groups of this many. Each group runs the collective"};
  Key<uint32_t> stride{this, "stride", {1, kMostRanks}, implied(1),
      "The distance between the ranks of a group. With 8, ranks 0, 8, 16 and so on are together"};
  Key<uint32_t> local_size{this, "local_size", {1, kMostRanks},
      derived("The ranks that share a host, or else a leaf"),
      "The ranks in each local group of `hierarchical`. It reduce-scatters within these groups, "
      "all-reduces across them, then all-gathers within them"};
  Key<uint32_t> ranks{this, "ranks", {2, kMostRanks}, derived("All"),
      "Uses only this many ranks, from the first. `ranks_per_host` applies before it"};
  Row measured_busbw{this, "measured_busbw_GBps",
      map_of("a mapping like `{1MiB: 6.2}`", kBusBandwidth.type()), no_default(),
      "The bus bandwidth that a real cluster reached at each size. The report draws it"};
  Key<Bytes> switch_memory{this, "switch_memory", {1_B, kLargestBuffer},
      by_default(CommunicatorSettings{}.switch_memory),
      "The memory that each switch has for this workload's `in-network` sums; at least two MTUs. "
      "That algorithm takes no `queue_pairs` or `window`"};
  Key<uint32_t> ranks_per_host{this, "ranks_per_host", {1, kMostNics}, derived("All"),
      "Uses at most this many of each host's GPUs"};
  Row shares{this, "shares",
      called("a list of numbers, or a list of such lists",
          list_of(either({kProportion.type(), list_of(kProportion.type(), 2, kMostShares)}), 2, kMostShares)),
      derived("Equal"),
      "Makes an [`all-to-all` uneven](training.md#uneven-all-to-all). Give a weight for each "
      "receiver, or a row of such weights for each sender. `size` is then the mean that a rank "
      "sends"};
  Key<bool> reverse{this, "reverse", {}, implied(false),
      "Sends each part of `shares` the other way, as a combine does after a dispatch"};
};

struct ComputeStep : Section {
  ComputeStep() : Section("compute", "A step of `training` or of a `program` that sends nothing") {}

  Key<Time> compute{this, "compute", {Time(), 60_s}, required("1ms"), "How long the step takes"};
};
// clang-format on

}  // namespace weir::formats::keys
