#pragma once

#include <string>
#include <vector>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

inline constexpr const char* kCommandsNeedLab =
    "only a lab runs a workload of kind `command`; use `weir run`, and then simulate the "
    "lab/recording.yaml that it writes";

// Real programs, which only a lab can run.
struct Commands {
  struct OfHost {
    NodeId host;
    std::vector<std::string> scripts;  // for a shell; they run side by side
  };

  std::vector<OfHost> hosts;
  bool as_root = false;
  Time patience;  // real time, for which they may move no data before they count as hung
};

}  // namespace weir
