#pragma once

#include <vector>

#include "weir/core/workload/graph.h"

namespace weir {

// Ring all-reduce as NCCL's Simple protocol sends it. The data goes round in chunks, each in two
// slices, and a slice leaves only once its receiver has sent a grant for a free part of its buffer.
// Without that window a collective would look like an open-loop flood, and overstate PFC.
// Reducing and copying take no time.
class RingAllReduce final : public Pattern {
 public:
  static constexpr Bytes kDefaultWindow = 4_MiB;

  struct Settings {
    std::vector<NodeId> ranks;  // in ring order
    Bytes size;
    uint32_t channels = 1;
    Bytes window = kDefaultWindow;  // a connection's buffer: NCCL_BUFFSIZE
  };

  explicit RingAllReduce(Settings settings) : settings_(std::move(settings)) {}

  WorkloadGraph build() const override;
  double step_bound() const override;
  double byte_bound() const override;
  BandwidthBasis bandwidth_basis() const override;

 private:
  void add_channel(WorkloadGraph& graph, uint32_t channel, Bytes share) const;

  Settings settings_;
};

}  // namespace weir
