// What collective algorithms are written with. It sends as NCCL does: in slices, each of which
// leaves only once its receiver has sent a grant for a free part of its buffer. Without that window
// a collective would look like an open-loop flood, and overstate PFC.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "weir/core/topology/gpu_wiring.h"
#include "weir/core/topology/host_ranks.h"
#include "weir/core/workload/collectives/method.h"
#include "weir/core/workload/collectives/pipe.h"

namespace weir {

struct CommunicatorSettings {
  std::optional<Calibration> calibration{};  // nothing: the bare algorithms
  uint32_t queue_pairs = 1;                  // for each connection
  Bytes window = 4_MiB;                      // a connection's buffer under Simple: NCCL_BUFFSIZE
  Bytes switch_memory = 4_MB;                // for in-network reduction
  HostRanks ranks{};
  GpuWirings wirings{};  // empty: every host has a switch
  bool pxn = true;
  Time timeout{};  // 0: the transport's

  uint32_t host_of(RankId rank) const { return ranks.host_of(rank); }
};

// For each member of a group, the step after which it is ready, or done; kNoStep for at once.
using Frontier = std::vector<StepId>;

// What a channel links its ranks into. A ring or a tree leaves each host by one GPU, so its
// channels take the GPUs and NICs in turn. The others use them all as it is.
enum class ChannelShape : uint8_t { direct, ring, tree };

// The ranks that run one collective on one channel.
struct Group {
  std::vector<RankId> ranks;
  uint32_t channel = 0;
  ChannelShape shape = ChannelShape::direct;
  std::optional<uint32_t> nic{};      // which of each receiver's; left out: any
  uint32_t stream = 0;                // streams between the same two ranks have pipes of their own
  std::vector<uint32_t> listed_at{};  // each member's place before the channel reordered them

  uint32_t size() const { return static_cast<uint32_t>(ranks.size()); }
};

// Keeps a pipe's connections for as long as its graph, as NCCL keeps its queue pairs.
class Communicator {
 public:
  Communicator(WorkloadGraph& graph, const CommunicatorSettings& settings)
      : graph_(graph), settings_(settings) {}

  // These two begin and end a call. The second returns when each rank is free for the next.
  void launch(const Method& method, const std::vector<RankId>& ranks, const Frontier& ready);
  Frontier close(const std::vector<RankId>& ranks, const Frontier& ready, Frontier done);
  const Method& method() const { return method_; }
  // `ready`, or the rank's launch if that costs anything.
  StepId once_launched(RankId rank, StepId ready) const;

  // How this call's slices go between two ranks.
  PipeSettings pipe_settings(RankId from, RankId to) const;
  // Between two members, by their place in the group.
  Pipe pipe(const Group& group, uint32_t from, uint32_t to, const Slicing& slicing);
  Pipe pipe(const Group& group, uint32_t from, uint32_t to, const Slicing& slicing,
            const PipeSettings& pipe_settings);
  // A pipe for data that is all there once its sender is `ready`.
  Pipe send(const Group& group, uint32_t from, uint32_t to, const Portion& data,
            const Frontier& ready);
  // The step that is done when a rank has dealt with a slice that it does not pass on; or with
  // `count` of them. Where that costs nothing, it is `arrived` itself.
  StepId receive(RankId rank, StepId arrived, Bytes slice, Pace pace = {}, uint32_t count = 1);
  // Each member's queue pair in the group's reduction tree.
  const std::vector<QpId>& tree(const Group& group);

  WorkloadGraph& graph() { return graph_; }
  const CommunicatorSettings& settings() const { return settings_; }

 private:
  // The two ranks, the channel and the stream.
  using PipeKey = std::array<uint32_t, 4>;
  struct HashOfPipe {
    size_t operator()(const PipeKey& key) const noexcept;
  };
  // What the calls through one pipe share.
  struct Link {
    QpId first_qp = 0;
    // The first of the flows, one for each queue pair, of the slices that have one cost.
    std::vector<std::pair<std::optional<Stage>, FlowId>> flows;
  };

  StepId launch_of(RankId rank) const;
  Lanes lanes_of(const Group& group, const Connection& ends, uint32_t queue_pairs,
                 const std::optional<Stage>& stage);

  WorkloadGraph& graph_;
  CommunicatorSettings settings_;
  Method method_;
  std::unordered_map<RankId, StepId> launches_;
  std::unordered_map<PipeKey, Link, HashOfPipe> links_;
  std::map<std::pair<std::vector<RankId>, uint32_t>, std::vector<QpId>> trees_;
};

}  // namespace weir
