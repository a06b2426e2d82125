#pragma once

#include <memory>
#include <vector>

#include "weir/core/control/telemetry.h"
#include "weir/core/topology/topology.h"

namespace weir::sdn {

// Telemetry in, changes out. A tuner does no I/O and never sees the workloads, so the same object
// serves behind OVSDB and inside the simulator.
class Tuner {
 public:
  virtual ~Tuner() = default;
  virtual std::vector<Decision> decide(const Telemetry& telemetry) = 0;
};

// Keeps references to both arguments.
std::unique_ptr<Tuner> make_tuner(const Topology& topology, const Policy& policy);

}  // namespace weir::sdn
