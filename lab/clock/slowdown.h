// How slowly a lab on the wall clock must run.
#pragma once

#include "weir/lab/testbed/testbed.h"

namespace weir::lab {

// How late the engine may be, in virtual time: as long as the fastest NIC takes to send 1 MB.
Time lateness_tolerance(const Topology& topology);

// The real time that this machine takes for one full frame through OVS. The flows must be in place.
Time measure_hop(Testbed& testbed);

// Enough for every NIC to send TCP at its line rate over the longest path, with half to spare.
double pick_slowdown(const Scenario& scenario, Time hop);

}  // namespace weir::lab
