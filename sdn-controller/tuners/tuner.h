#pragma once

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// Telemetry in, proposals out. It sees no stale sample, and the guards see all that it proposes.
// The same object serves behind OVSDB and inside the simulator.
class Tuner {
 public:
  virtual ~Tuner() = default;
  // Adds to what the tuners before it have proposed.
  virtual void propose(const Telemetry& telemetry, Plan& plan) = 0;
};

}  // namespace weir::sdn
