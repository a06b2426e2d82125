#pragma once

#include <span>

namespace weir::experiments {

// A mean, and the half-width of its 95% confidence interval by Student's t; 0 for a lone value.
struct Estimate {
  double mean = 0;
  double margin = 0;
};

Estimate estimate(std::span<const double> values);
// mean(a) / mean(b), for values that are paired by seed. The margin is by the delta method.
Estimate ratio_of_means(std::span<const double> a, std::span<const double> b);

}  // namespace weir::experiments
