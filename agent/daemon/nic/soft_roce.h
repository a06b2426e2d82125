#pragma once

#include <chrono>

#include "weir/agent/host_programs.h"

namespace weir::agent {

inline constexpr uint32_t kMostPeerAddresses = 4;

// A RoCE packet does not name its sender's queue pair, which a CNP needs. So the programs report
// the queue pairs that are sent to, and this asks the kernel whom each is connected to.
class SoftRocePairing {
 public:
  void pair_new_queue_pairs(HostPrograms& programs, int interface_index);
  // Frees the slots of those that have been destroyed.
  static void sweep(HostPrograms& programs, int interface_index);

 private:
  std::chrono::steady_clock::time_point backoff_until_;
};

}  // namespace weir::agent
