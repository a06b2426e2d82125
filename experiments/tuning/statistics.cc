#include "weir/experiments/tuning/statistics.h"

#include <boost/math/distributions/students_t.hpp>
#include <numeric>
#include <vector>

namespace weir::experiments {

Estimate estimate(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2) return {mean, 0};
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double t = boost::math::quantile(boost::math::students_t(count - 1), 0.975);
  return {mean, t * std::sqrt(squares / (count - 1) / count)};
}

Estimate ratio_of_means(std::span<const double> a, std::span<const double> b) {
  const double below = estimate(b).mean;
  const double ratio = estimate(a).mean / below;
  std::vector<double> residuals;
  for (size_t i = 0; i < a.size(); ++i) residuals.push_back(a[i] - ratio * b[i]);
  return {ratio, estimate(residuals).margin / std::abs(below)};
}

}  // namespace weir::experiments
