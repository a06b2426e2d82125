#pragma once

#include "weir/agent/pins.h"

namespace weir::agent {

// Clears every departure clock in the pinned maps. The programs book time whether or not a qdisc
// holds their packets, so after a while without one, the clocks may be minutes ahead.
void reset_departure_times(const Pins& pins);

}  // namespace weir::agent
