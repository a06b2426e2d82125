#include "weir/experiments/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

namespace weir::experiments {

namespace {

struct Moments {
  double mean = 0;
  double variance_of_mean = 0;
  double freedom = 0;
};

Moments moments_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, values.size() < 2 ? 0 : squares / (count - 1) / count, count - 1};
}

Estimate interval_of(const Moments& moments, double risk) {
  if (!(moments.variance_of_mean > 0)) return {moments.mean, 0};
  const double t = boost::math::quantile(boost::math::students_t(moments.freedom), 1 - risk / 2);
  return {moments.mean, t * std::sqrt(moments.variance_of_mean)};
}

}  // namespace

Estimate estimate(std::span<const double> values, double risk) {
  return interval_of(moments_of(values), risk);
}

Estimate paired_difference(std::span<const double> a, std::span<const double> b, double risk) {
  std::vector<double> differences;
  differences.reserve(a.size());
  for (size_t i = 0; i < a.size(); ++i) differences.push_back(a[i] - b[i]);
  return estimate(differences, risk);
}

Estimate unpaired_difference(std::span<const double> a, std::span<const double> b, double risk) {
  const Moments first = moments_of(a);
  const Moments second = moments_of(b);
  const auto weight = [](const Moments& side) {
    return side.variance_of_mean * side.variance_of_mean / side.freedom;
  };
  const double variance = first.variance_of_mean + second.variance_of_mean;
  return interval_of(
      {first.mean - second.mean, variance, variance * variance / (weight(first) + weight(second))},
      risk);
}

Estimate ratio_of_means(std::span<const double> a, std::span<const double> b) {
  const double below = estimate(b).mean;
  const double ratio = estimate(a).mean / below;
  std::vector<double> residuals;
  residuals.reserve(a.size());
  for (size_t i = 0; i < a.size(); ++i) residuals.push_back(a[i] - ratio * b[i]);
  return {ratio, estimate(residuals).margin / std::abs(below)};
}

double quantile_of(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double rank = std::ceil(share * static_cast<double>(values.size()));
  return values[std::max<size_t>(1, static_cast<size_t>(rank)) - 1];
}

}  // namespace weir::experiments
