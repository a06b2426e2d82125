#include "weir/core/workload/ring_all_reduce.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace weir {
namespace {

// A buffer has 8 slots, a slice takes 2 and a chunk 4.
constexpr uint32_t kSlicesInWindow = 4;
constexpr uint32_t kSlicesInChunk = 2;
constexpr Bytes kGrant = 64_B;

// The index-th of `parts` nearly equal parts.
Bytes part_of(Bytes whole, uint32_t parts, uint32_t index) {
  return whole / parts + (index < whole.count() % parts ? 1_B : 0_B);
}

// One rank's connection to the next, with the receiver's window.
class RingLink {
 public:
  RingLink(WorkloadGraph& graph, NodeId from, NodeId to, uint32_t channel)
      : qp_(graph.connect(from, to, channel)), flow_(graph.add_flow(qp_)) {}

  StepId add_slice(WorkloadGraph& graph, Bytes size) {
    const StepId grant = graph.add_transfer(far_qp(qp_), kGrant, kNoFlow);
    const StepId slice = graph.add_transfer(qp_, size, flow_);
    StepId& occupant = window_[slices_ % kSlicesInWindow];
    if (slices_++ >= kSlicesInWindow) graph.order(occupant, grant);
    graph.order(grant, slice);
    occupant = slice;
    return slice;
  }

 private:
  QpId qp_;
  FlowId flow_;
  uint64_t slices_ = 0;
  std::array<StepId, kSlicesInWindow> window_{};
};

}  // namespace

void RingAllReduce::add_channel(WorkloadGraph& graph, uint32_t channel, Bytes share) const {
  const auto ranks = static_cast<uint32_t>(settings_.ranks.size());
  std::vector<RingLink> links;
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    links.emplace_back(graph, settings_.ranks[rank], settings_.ranks[(rank + 1) % ranks], channel);
  }
  using Chunk = std::array<StepId, kSlicesInChunk>;
  std::vector<Chunk> sent(ranks);
  std::vector<Chunk> sent_before(ranks);
  const Bytes per_lap = settings_.window / kSlicesInWindow * kSlicesInChunk * ranks;

  for (Bytes done; done < share; done += per_lap) {
    const Bytes lap = std::min(per_lap, share - done);
    for (uint32_t step = 0; step < 2 * (ranks - 1); ++step) {
      std::swap(sent, sent_before);
      for (uint32_t rank = 0; rank < ranks; ++rank) {
        const Bytes chunk = part_of(lap, ranks, (rank + 2 * ranks - step) % ranks);
        const Chunk& received = sent_before[(rank + ranks - 1) % ranks];
        for (uint32_t slice = 0; slice < kSlicesInChunk; ++slice) {
          // An empty slice still has to signal its turn.
          const Bytes size = std::max(1_B, part_of(chunk, kSlicesInChunk, slice));
          sent[rank][slice] = links[rank].add_slice(graph, size);
          // A slice passes on what came in one step earlier; a new lap follows the whole last one.
          if (step > 0) {
            graph.order(received[slice], sent[rank][slice]);
          } else if (done > 0_B) {
            graph.order(received.back(), sent[rank][slice]);
          }
        }
      }
    }
  }
}

WorkloadGraph RingAllReduce::build() const {
  WorkloadGraph graph;
  for (uint32_t channel = 0; channel < settings_.channels; ++channel) {
    const Bytes share = part_of(settings_.size, settings_.channels, channel);
    if (share > 0_B) add_channel(graph, channel, share);
  }
  return graph;
}

double RingAllReduce::step_bound() const {
  const auto ranks = static_cast<double>(settings_.ranks.size());
  const double chunks = settings_.size.over(settings_.window) * kSlicesInWindow / kSlicesInChunk;
  const double laps = std::ceil(chunks / ranks / settings_.channels) * settings_.channels;
  return laps * 2 * (ranks - 1) * ranks * kSlicesInChunk * 2;
}

double RingAllReduce::byte_bound() const {
  return settings_.size.over(1_B) * 2 * static_cast<double>(settings_.ranks.size());
}

BandwidthBasis RingAllReduce::bandwidth_basis() const {
  const auto ranks = static_cast<double>(settings_.ranks.size());
  return {settings_.size, 2 * (ranks - 1) / ranks};
}

}  // namespace weir
