#pragma once

#include <limits>
#include <span>
#include <vector>

#include "weir/core/ids.h"

namespace weir::sdn {

// Rates are in bits a second.
struct Claim {
  std::span<const PortId> links;
  double weight = 1;
  double ceiling = std::numeric_limits<double>::infinity();
};

// The weighted max-min fair rate of each claim: all rise together, and each stops at its ceiling or
// when one of its links is full. `capacities` is by port.
std::vector<double> fair_shares(std::span<const Claim> claims, std::vector<double> capacities);

}  // namespace weir::sdn
