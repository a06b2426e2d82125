#pragma once

#include <cstddef>

namespace weir::bench {

// In milliseconds.
struct SwitchRoundTimes {
  size_t switches;
  double decoding;  // these two are medians
  double planning;
  double slowest_round;
  size_t most_changes;
};

// A three-tier fabric of 64-port switches under the learning tuner, with every port marking and a
// flow from each host. A round starts from the text of every agent's answer.
SwitchRoundTimes time_switch_rounds(int least_switches, int rounds);

}  // namespace weir::bench
