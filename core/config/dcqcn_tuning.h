// The DCQCN parameters that a controller moves on a running NIC.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/core/config/policy.h"

namespace weir {

// A NIC has one set, for all its classes.
struct DcqcnTuning {
  Rate additive_step;
  Rate hyper_step;
  Time increase_period;
  double gain = 0;
  Time alpha_period;

  bool operator==(const DcqcnTuning&) const = default;
};

struct NamedTuning {
  std::string_view name;
  DcqcnTuning tuning;
};

// What is worth trying in place of the policy's own, the boldest first. Each is within what a
// ConnectX takes. Empty if no class has DCQCN.
std::vector<NamedTuning> dcqcn_candidates(const Policy& policy, Rate line_rate);

// Nothing leaves the policy as it is.
Policy with_tuning(Policy policy, const std::optional<DcqcnTuning>& tuning);

// "steps of 1 Gb/s and 5 Gb/s every 100 us"
std::string describe(const DcqcnTuning& tuning);

}  // namespace weir
