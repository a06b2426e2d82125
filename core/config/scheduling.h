#pragma once

#include <array>

#include "weir/core/config/policy.h"

namespace weir {

// How a port divides its link: strict priorities first, highest first, and then the others by their
// shares, in bytes (ETS). What one leaves unused goes to the rest.
struct SchedulingRules {
  static constexpr uint32_t kMostRationedInARow = 16;

  SchedulingRules() = default;
  explicit SchedulingRules(const Policy& policy);

  PriorityMask strict = 0;
  PriorityMask rationed = 0;  // strict, but after so many frames they let one of the others through
  std::array<int64_t, kPriorities> cost_per_byte{};
};

}  // namespace weir
