#pragma once

#include <set>

#include "weir/core/fabric/fabric.h"
#include "weir/lab/testbed/testbed.h"

namespace weir::lab {

// Hands the NICs what the hosts' programs send, and holds those programs to what the NICs take.
class GuestFeed {
 public:
  // In lockstep there is no slow-down, and no shaper: time stands still while programs send.
  GuestFeed(Testbed& testbed, Fabric& fabric, std::optional<double> slowdown);

  void admit(Time now);
  // Sets each host's shaper to the policy's rates. Returns the hosts that no longer have theirs.
  std::vector<std::string> follow_policy();

  // Readable while a frame waits.
  int fd() const { return cables_.get(); }
  bool has_waiting() const;
  uint64_t frames() const { return frames_; }

 private:
  // False if someone on the host has removed the shaper.
  bool shape(PortId nic, Priority priority, bool with_leaves = false);

  Testbed& testbed_;
  const Scenario& scenario_;
  Fabric& fabric_;
  std::optional<double> slowdown_;
  os::Fd cables_;  // an epoll set
  std::set<std::pair<PortId, Priority>> throttled_;
  uint64_t frames_ = 0;
};

}  // namespace weir::lab
