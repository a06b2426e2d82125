#pragma once

#include <utility>
#include <vector>

#include "weir/core/workload/pattern.h"

namespace weir {

struct FlowSpec {
  RankId source;
  RankId destination;
  Bytes size;
  Time start;                     // after the workload's own, and after those below have arrived
  std::vector<uint32_t> after{};  // earlier flows
  RdmaOperation operation = RdmaOperation::write;
};

// Flows, each on its own connection and limited by nothing but the transport. An incast
// is a list with one destination.
class FlowList final : public Pattern {
 public:
  explicit FlowList(std::vector<FlowSpec> flows) : flows_(std::move(flows)) {}

  WorkloadGraph build() const override;
  PatternSize bounds() const override;
  // Its size is all the bytes; busbw counts those of the busiest rank.
  PatternTraits traits() const override;

 private:
  std::vector<FlowSpec> flows_;
};

}  // namespace weir
