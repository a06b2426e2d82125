#pragma once

#include "weir/core/scenario/scenario.h"

namespace weir::bench {

// Medians over the rounds, in milliseconds.
struct RoundTimes {
  double planning = 0;  // tuners and guards
  double slowest_planning = 0;
  double json = 0;  // reading the telemetry from text, and writing the plan as text
  double changes_per_round = 0;
};

// Times the fabric's controller on made-up telemetry in which every queue is busy and marking, and
// every host sends `flows_per_host` long flows.
RoundTimes time_rounds(const Scenario& fabric, int rounds, uint32_t flows_per_host);

}  // namespace weir::bench
