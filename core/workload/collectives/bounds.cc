// How many connections a collective can have, without building it.
#include <algorithm>

#include "weir/core/workload/collectives/collective.h"

namespace weir {
namespace {

// These two are for each rank on each channel, on average.
double connections_by_table(const CollectiveCall& call, uint32_t queue_pairs) {
  const double members = call.kind->run == hierarchical_all_reduce
                             ? call.local_size + call.group_size / call.local_size
                             : call.group_size;
  return call.kind->peers(members) * queue_pairs;
}

// NCCL has many channels, so a loose bound would refuse jobs that fit.
double connections_of_nccl(const CollectiveCall& call, uint32_t queue_pairs) {
  const double ranks = call.group_size;
  const double hosts = call.shape.hosts;
  // The pipes that leave a host, and all pipes.
  double remote = hosts > 1 ? hosts / ranks : 0;
  double all = 1;
  if (call.is_made_of_sends() && !call.has_one_peer()) {
    all = call.kind->run == all_to_all ? ranks - 1 : 1;
    remote = hosts == 1 ? 0 : std::min(all, ranks - call.shape.gpus_per_host);
  } else if (call.is_nvls()) {
    remote = 2 * (hosts - 1) / hosts;
    all = 2 + remote;
  } else if (call.kind->shape == ChannelShape::tree) {
    remote *= 2;
    all = 2;
  }
  return all + remote * (queue_pairs - 1);
}

}  // namespace

PatternSize CollectiveCall::bounds(size_t ranks, const CommunicatorSettings& settings) const {
  const auto count = static_cast<double>(ranks);
  const double ends = count * method.channels;
  if (is_in_network()) return {ends, ends, count * size.over(1_B)};
  const bool is_nccls = !method.is_ideal() && (kind->is_nccls() || is_made_of_sends());
  const auto connections = is_nccls ? connections_of_nccl : connections_by_table;
  // Only a bare algorithm has a step for each queue pair.
  const uint32_t writes = method.is_ideal() ? settings.queue_pairs : 1;
  return {ends * connections(*this, settings.queue_pairs), ends * connections(*this, writes),
          count * 2 * size.over(1_B)};
}

}  // namespace weir
