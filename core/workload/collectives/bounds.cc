// How large a collective's graph can be, without building it.
#include <algorithm>
#include <cmath>

#include "weir/core/config/queue_pair.h"
#include "weir/core/workload/collectives/collective.h"

namespace weir {
namespace {

// For each rank. It holds for any algorithm whose slices all have grants.
PatternSize bound_by_table(const CollectiveCall& call, uint32_t queue_pairs) {
  const CollectiveKind& kind = *call.kind;
  const double channels = call.method.channels;
  const double members = kind.run == hierarchical_all_reduce
                             ? call.local_size + call.group_size / call.local_size
                             : call.group_size;
  double messages = kind.messages(members);
  if (call.is_chain() || kind.run == double_tree_all_reduce) {
    const Bytes half = call.size / call.method.channels / 2;
    messages *= 1 + call.size.over(pipeline_slice(half, call.method)) / channels;
  }
  const double laps = kind.name == "all-reduce" ? 2 : 1;
  const double slices = messages * channels + laps * call.size.over(call.method.slice);
  // A slice is a grant, its parts and their joins; and all but rings join their slices too.
  const double steps_in_slice = 2.0 * queue_pairs + (kind.algorithm == "ring" ? 0 : 1);
  return {slices * steps_in_slice + channels, kind.peers(members) * channels * queue_pairs};
}

// For each rank, on average. NCCL has many small slices, so a loose bound would refuse jobs that
// fit.
PatternSize bound_of_nccl(const CollectiveCall& call, uint32_t queue_pairs) {
  const Method& method = call.method;
  const double ranks = call.group_size;
  const double hosts = call.shape.hosts;
  const double channels = method.channels;
  const auto slices_of = [&](double shares) {
    return std::ceil((call.size.over(1_B) / channels / shares + 2) / method.slice.over(1_B));
  };
  // On each channel: pipes that stay in a host and that leave it, the slices of each, and the rest.
  double local = 1 - (hosts > 1 ? hosts / ranks : 0);
  double remote = 1 - local;
  double slices = slices_of(1);
  double others = 0;
  if (call.has_one_peer()) {
    others = 4;
  } else if (call.is_made_of_sends()) {
    const double peers = call.kind->run == all_to_all ? ranks - 1 : 1;
    remote = hosts == 1 ? 0 : std::min(peers, ranks - call.shape.gpus_per_host);
    local = peers - remote;
    slices = slices_of(ranks);
    others = 8 * peers;
  } else if (call.is_nvls()) {
    local = 2;
    remote = 2 * (hosts - 1) / hosts;
    slices = slices_of(call.shape.gpus_per_host);
    others = slices * (1 + remote) + 2;
  } else if (call.kind->shape == ChannelShape::tree) {
    local *= 2;
    remote *= 2;
    others = slices * (1 + remote) + 2;
  } else if (!call.is_chain()) {
    const double laps = std::ceil(slices_of(ranks) / method.slices_in_chunk);
    slices =
        laps * method.slices_in_chunk * (ranks - 1) * (call.kind->name == "all-reduce" ? 2 : 1);
    others = laps;
  }
  const double steps_in_remote_slice = queue_pairs > 1 ? 3 : 2;
  return {channels * (slices * (local + remote * steps_in_remote_slice) + others + 2),
          channels * (local + remote * queue_pairs)};
}

}  // namespace

PatternSize CollectiveCall::bounds(size_t ranks, const CommunicatorSettings& settings) const {
  const auto count = static_cast<double>(ranks);
  const double channels = method.channels;
  const double launch = settings.calibration ? 4 + channels : 0;
  if (is_in_network()) {
    return {count * (3 * channels + launch + size.over(kLargestMessage)), count * channels,
            count * size.over(1_B)};
  }
  const bool is_nccls = !method.is_ideal() && (kind->is_nccls() || is_made_of_sends());
  const PatternSize each = is_nccls ? bound_of_nccl(*this, settings.queue_pairs)
                                    : bound_by_table(*this, settings.queue_pairs);
  return {count * (each.steps + launch), count * each.connections, count * 2 * size.over(1_B)};
}

}  // namespace weir
