#pragma once

#include <vector>

#include "weir/core/workload/graph.h"

namespace weir {

struct FlowSpec {
  NodeId source;
  NodeId destination;
  Bytes size;
  Time start;  // after the workload's own
};

// Independent flows, each on its own connection and limited by nothing but the transport. An incast
// is a list with one destination.
class FlowList final : public Pattern {
 public:
  explicit FlowList(std::vector<FlowSpec> flows) : flows_(std::move(flows)) {}

  WorkloadGraph build() const override;
  double step_bound() const override;
  double byte_bound() const override;
  // All the bytes; busbw counts those of the busiest NIC, so that it cannot pass the line rate.
  BandwidthBasis bandwidth_basis() const override;

 private:
  std::vector<FlowSpec> flows_;
};

}  // namespace weir
