// The order in which a change is applied.
#pragma once

#include <string>
#include <vector>

#include "weir/formats/export/bundle/fabric_change.h"

namespace weir::formats::bundle {

struct Step {
  std::vector<size_t> switches;  // which may be patched at once; none for the hosts' step
  std::string disturbance{};     // empty if traffic goes on
};

// From the top tier down, and one switch of each tier first. Switches that take ports down share a
// step only if they have no neighbour in common. Hosts start to rely on PFC last, and stop first.
std::vector<Step> order_steps(const fabric::Fabric& fabric, const FabricChange& change);

}  // namespace weir::formats::bundle
