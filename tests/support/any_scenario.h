// Random scenarios, as overrides of any other. All but the last are for use in a RapidCheck
// property.
#pragma once

#include "support/scenarios.h"

namespace weir::test {

std::string any_of(const std::vector<std::string>& values);

// RoCE, with every sort of threshold and controller.
Overrides any_lossless_setup();
// Planes, rails, in-network reduction and the rival transports and fabrics, across each other.
Overrides any_crossing();
// Between any two neighbours of the fabric.
std::string any_fault(const Topology& topology, bool ends = false);
// These add to the first two what needs the whole fabric to act at one instant: workloads that wait
// for each other, faults, the watchdog and a stop. The native engine can run them all.
Overrides any_eventful_roce();
Overrides any_eventful_crossing();

// One of those crossings that the lab can run, with a fault that ends.
Overrides lab_setup(int seed);

}  // namespace weir::test
