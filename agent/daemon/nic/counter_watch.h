#pragma once

#include <chrono>

#include "weir/agent/daemon/nic/managed_nic.h"

namespace weir::agent {

// The problems that show only as a counter that rises. Each lasts a minute after the last rise.
class CounterWatch {
 public:
  // What an earlier agent counted is not held against this one.
  explicit CounterWatch(const ManagedNic& nic);
  std::vector<Problem> check();

 private:
  struct Watch {
    uint64_t count = 0;
    std::optional<std::chrono::steady_clock::time_point> rose{};
  };

  const ManagedNic& nic_;
  std::vector<Watch> watches_;
};

}  // namespace weir::agent
