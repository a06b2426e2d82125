#pragma once

#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// The hosts' side of a controller that reaches them itself, and not through its source of
// telemetry.
class Hosts {
 public:
  // Adds what the hosts count to the samples that came without it, if they know it.
  virtual void complete(std::vector<FlowSample>& flows) = 0;
  virtual void pace(FlowChange& change) = 0;

 protected:
  ~Hosts() = default;
};

}  // namespace weir::sdn
