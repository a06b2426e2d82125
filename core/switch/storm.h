#pragma once

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// A queue that the PFC watchdog found stuck.
struct Storm {
  PortId port;
  ClassId traffic_class;
  Time detected;
  Time restored = kNever;
};

}  // namespace weir
