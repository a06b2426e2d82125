// What passes between switches and a controller.
#pragma once

#include <string>
#include <vector>

#include "weir/core/policy.h"

namespace weir {

// One class on one switch port over one interval, as a switch's counters would show it.
struct QueueSample {
  PortId port = 0;
  ClassId traffic_class = 0;
  Bytes depth;
  Bytes watermark;
  Bytes sent;
  uint64_t marks = 0;
  uint64_t drops = 0;
  uint64_t pause_frames = 0;
  Time paused;           // by the peer
  Time pausing;          // the peer
  double pool_used = 0;  // the share of its switch's pool
  Thresholds thresholds;
};

struct Telemetry {
  Time at;
  std::vector<QueueSample> queues;  // those that were not idle
};

struct Decision {
  Time at;  // when it takes effect
  PortId port = 0;
  ClassId traffic_class = 0;
  Thresholds before;
  Thresholds after;
  std::string reason;
};

}  // namespace weir
