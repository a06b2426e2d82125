#pragma once

#include <array>
#include <span>
#include <vector>

#include "weir/core/fluid/fluid_link.h"
#include "weir/core/fluid/wire_sizes.h"
#include "weir/core/topology/fabric_config.h"

namespace weir {

// Turns the marked fluid that reaches a NIC into single marked packets, at random, and asks the NIC
// about each. It draws none for a time in which the NIC is sure to ignore them.
class FluidMarks {
 public:
  struct Cnp {
    FluidFlow* flow;
    Time at;  // when it leaves
  };

  FluidMarks(const FabricConfig& config, uint64_t seed, const WireSizes& sizes);

  // For the last lane of its flows' routes, after a tick. The result lasts until the next call.
  std::span<const Cnp> answer(Time now, FluidLane& lane);

 private:
  // Null for `quiet_until` if a CNP does not rule out the next.
  void draw(Time now, const FluidLane& lane, std::span<const MarkedFluid> marked,
            Time* quiet_until);

  const NicProfile& nic_;
  const WireSizes& sizes_;
  std::array<Time, kPriorities> intervals_{};  // between CNPs; kNever for a class that has none
  RandomStream draws_;
  std::vector<Cnp> cnps_;
};

}  // namespace weir
