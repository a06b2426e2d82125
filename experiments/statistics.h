#pragma once

#include <span>
#include <vector>

namespace weir::experiments {

inline constexpr double kUsualRisk = 0.05;

// By the nearest rank. There must be at least one.
double quantile_of(std::vector<double> values, double share);

// A mean, and the half-width of its confidence interval by Student's t; 0 for a lone value. The
// interval misses the truth with the probability `risk`.
struct Estimate {
  double mean = 0;
  double margin = 0;
};

Estimate estimate(std::span<const double> values, double risk = kUsualRisk);
// These are of a against b. The first two are for values that are paired by seed.
Estimate paired_difference(std::span<const double> a, std::span<const double> b,
                           double risk = kUsualRisk);
// The margin is by the delta method.
Estimate ratio_of_means(std::span<const double> a, std::span<const double> b);
// By Welch's method. Each needs two values or more.
Estimate unpaired_difference(std::span<const double> a, std::span<const double> b,
                             double risk = kUsualRisk);

}  // namespace weir::experiments
