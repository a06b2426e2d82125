#pragma once

#include <vector>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

struct QueueTrace {
  PortId port;
  ClassId traffic_class;
  std::vector<Bytes> peaks;  // the deepest in each period; shorter if the queue ended empty
};

struct QueueSeries {
  Time period;
  size_t length = 0;
  std::vector<QueueTrace> traces;
};

}  // namespace weir
