// Each adds one channel's share of a collective to the graph. A member starts after its step in
// `ready`, and the result says when it is done.
#pragma once

#include <span>
#include <vector>

#include "weir/core/workload/collectives/communicator.h"

namespace weir {

struct Operation {
  Communicator& communicator;
  const Group& group;
  Portion data;
  const Frontier& ready;
  uint32_t local_size = 1;           // of the hierarchical algorithm's inner groups
  std::span<const double> shares{};  // of an uneven all-to-all

  const Method& method() const { return communicator.method(); }
  // Each member deals with the last slice that it gets, of at most this size.
  Frontier receive(Frontier arrived, Bytes slice) const;
};

// Collects what each member has to wait for, and then joins that in one step.
class MemberWaits {
 public:
  explicit MemberWaits(size_t members) : steps_(members) {}

  void add(uint32_t member, StepId step) { steps_[member].push_back(step); }
  void add(const Frontier& steps);
  Frontier join(WorkloadGraph& graph) const;

 private:
  std::vector<std::vector<StepId>> steps_;
};

using Algorithm = Frontier (*)(const Operation& operation);

// Runs an algorithm in each of the groups of `size` members, `stride` apart, that the whole forms.
// Each works on the same data; or with `by_shard`, on the next stretch of that size.
Frontier in_subgroups(const Operation& whole, uint32_t size, uint32_t stride, Algorithm algorithm,
                      bool by_shard = false);

// The places of each host's members, host by host.
std::vector<std::vector<uint32_t>> members_by_host(const Operation& operation);

Frontier ring_all_reduce(const Operation& operation);
// These two move the same bytes. A member's own shard is the one at its place in the group.
Frontier ring_reduce_scatter(const Operation& operation);
Frontier ring_all_gather(const Operation& operation);
// The root of these four is the first member.
Frontier chain_broadcast(const Operation& operation);
Frontier chain_reduce(const Operation& operation);
Frontier direct_gather(const Operation& operation);
Frontier direct_scatter(const Operation& operation);
Frontier doubling_all_gather(const Operation& operation);
Frontier double_tree_all_reduce(const Operation& operation);
Frontier nvls_all_reduce(const Operation& operation);
Frontier halving_doubling_all_reduce(const Operation& operation);
Frontier hierarchical_all_reduce(const Operation& operation);
Frontier in_network_all_reduce(const Operation& operation);
Frontier all_to_all(const Operation& operation);
Frontier send_to_next(const Operation& operation);
Frontier send_to_second(const Operation& operation);

// Between two members, by their place in the group.
struct Send {
  uint32_t from;
  uint32_t to;
  Bytes size;
};
// As NCCL schedules ncclSend and ncclRecv.
Frontier send_in_rounds(const Operation& operation, const std::vector<Send>& sends);

// Bare chains and trees stay busy only while slices follow each other, so theirs are small: this
// many, if that makes them from 32 KiB up to what the window allows.
inline constexpr int64_t kPipelineSlices = 2048;
Bytes pipeline_slice(Bytes size, const Method& method);

}  // namespace weir
