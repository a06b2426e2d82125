#pragma once

#include <chrono>
#include <list>

#include "weir/agent/daemon/nic/managed_nic.h"
#include "weir/json/json.h"

namespace weir::agent {

// The rates that a controller has put on top of the policy's. They expire unless it renews them, so
// that a controller which dies leaves no host slowed.
class RateLimits {
 public:
  // A `pace` call, which replaces them all. Throws RunError, and then changes nothing. Returns how
  // many of the queue pairs it did not find.
  size_t replace(const Json& call, const Policy& policy, std::list<ManagedNic>& nics);
  void clear(std::list<ManagedNic>& nics);
  bool is_active() const { return expiry_.has_value(); }
  bool has_expired() const { return expiry_ && std::chrono::steady_clock::now() >= *expiry_; }

  const std::map<std::string, Rate>& of_classes() const { return of_classes_; }
  Policy applied_to(Policy policy) const;

 private:
  std::map<std::string, Rate> of_classes_;
  std::optional<std::chrono::steady_clock::time_point> expiry_;
};

}  // namespace weir::agent
