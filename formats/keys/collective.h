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
  Key<Bytes> to{this, "to", kSize, required("64MiB"), "No size is larger"};
  Key<int64_t> factor{this, "factor", {2, 1024}, by_default(2), "From one size to the next"};
};

struct OneCollective : Section {
  OneCollective()
      : Section("collective", "One [collective](workloads.md#collectives)",
                names_in(collective_kinds())) {}

  Row algorithm{this, "algorithm", 
      either({one_of(collective_algorithms()), list_of(one_of({"ring", "tree", "nvls"}), 1)}),
      by_default("auto"),
      "Each collective has [its own](workloads.md#collectives). As with `NCCL_ALGO`, `auto` or a list "
      "leaves NCCL the choice"};
  Row protocol{this, "protocol",
      either({one_of({"auto"}), one_of(protocol_names()), list_of(one_of(protocol_names()), 1)}),
      implied("auto"), "Of `ring`, `tree` and `nvls`, as `NCCL_PROTO`"};
  Row hosts{this, "hosts", host_list(), by_default("all"), "The ranks, in order"};
  Key<Placement> placement{this, "placement", {"ordered", "random", "spread"},
      by_default("ordered"),
      "`spread` puts neighbouring ranks under different leaves"};
  Row size{this, "size",
      either({kSize.type(), called("a list of sizes", list_of(kSize.type(), 1, kMostSizes)),
          mapping<SizeRange>()}), required("4MB"),
      "Several sizes are a sweep, of up to 64"};
  AutoKey<uint32_t> channels{this, "channels", {1, 64}, by_default("auto"),
      "Copies of the algorithm that share the data, as `NCCL_MIN_NCHANNELS` and "
      "`NCCL_MAX_NCHANNELS`; of a `direct` collective, those for each peer. "
      "[`auto`](nccl.md#channels) is NCCL's count"};
  Key<uint32_t> queue_pairs{this, "queue_pairs", {1, 64}, by_default(1),
      "For each connection, as `NCCL_IB_QPS_PER_CONNECTION`"};
  Key<Bytes> window{this, "window", {16_KiB, 4096_MiB}, by_default(CommunicatorSettings{}.window),
      "A connection's receive buffer under Simple, as `NCCL_BUFFSIZE`"};
  Key<uint32_t> ib_timeout{this, "ib_timeout", {1, 31},
      derived("20, unless `transport.timeout` is a time or the calibration is `ideal`"),
      "As `NCCL_IB_TIMEOUT`: a lost packet that none follows is sent again after 4.096 us times 2 to "
      "this power. 20 is 4.3 s"};
  Key<uint32_t> group_size{this, "group_size", {2, kMostRanks}, derived("All"),
      "Runs it in each group of this many ranks"};
  Key<uint32_t> stride{this, "stride", {1, kMostRanks}, implied(1), "Between the ranks of a group"};
  Key<uint32_t> local_size{this, "local_size", {1, kMostRanks},
      derived("The ranks that share a host, or else a leaf"),
      "Of `hierarchical`: it reduce-scatters within these, all-reduces across them, and "
      "all-gathers within"};
  Key<uint32_t> ranks{this, "ranks", {2, kMostRanks}, derived("All"),
      "Takes only the first so many, after `ranks_per_host`"};
  Row measured_busbw{this, "measured_busbw_GBps",
      map_of("a mapping like `{1MiB: 6.2}`", kBusBandwidth.type()), no_default(),
      "By size, from a real cluster. The report draws it"};
  Key<Bytes> switch_memory{this, "switch_memory", {1_B, kLargestBuffer},
      by_default(CommunicatorSettings{}.switch_memory),
      "Of `in-network`, which has no `queue_pairs` or `window`: what each switch has for this "
      "workload's sums; at least two MTUs"};
  Key<uint32_t> ranks_per_host{this, "ranks_per_host", {1, kMostNics}, derived("All"),
      "Takes at most so many of each host's GPUs"};
  Row shares{this, "shares",
      called("a list of numbers, or a list of such lists",
          list_of(either({kProportion.type(), list_of(kProportion.type(), 2, kMostShares)}), 2, kMostShares)),
      derived("Equal"),
      "Of an [uneven `all-to-all`](training.md#uneven-all-to-all): a weight for each receiver, or a "
      "row of them for each sender. `size` is then the mean that a rank sends"};
  Key<bool> reverse{this, "reverse", {}, implied(false),
      "Sends each part of `shares` the other way, as a combine does after a dispatch"};
};

struct ComputeStep : Section {
  ComputeStep() : Section("compute", "A step of `training` or of a `program` that sends nothing") {}

  Key<Time> compute{this, "compute", {Time(), 60_s}, required("1ms"), "How long it takes"};
};
// clang-format on

}  // namespace weir::formats::keys
