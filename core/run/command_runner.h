#pragma once

#include <vector>

#include "weir/core/immovable.h"
#include "weir/core/results/result.h"

namespace weir {

// Runs the workloads that are real programs. It calls Run::commands_ended() for each.
class CommandRunner : Immovable {
 public:
  virtual ~CommandRunner() = default;
  virtual void start(Time now, size_t workload) = 0;
  // What they have sent over the fabric, in the order in which it began.
  virtual std::vector<FlowResult> flows_of(size_t workload) const = 0;
};

}  // namespace weir
