#include "weir/core/workload/parallel/shares.h"

#include <numeric>
#include <utility>

namespace weir {

std::vector<double> shares_of_matrix(std::vector<double> weights, size_t members) {
  const double mean_row =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(members);
  for (double& weight : weights) weight /= mean_row;
  return weights;
}

std::vector<double> shares_of_receivers(const std::vector<double>& weights) {
  std::vector<double> matrix;
  for (size_t row = 0; row < weights.size(); ++row)
    matrix.insert(matrix.end(), weights.begin(), weights.end());
  return shares_of_matrix(std::move(matrix), weights.size());
}

std::vector<double> reversed_shares(const std::vector<double>& shares, size_t members) {
  std::vector<double> reversed(shares.size());
  for (size_t i = 0; i < shares.size(); ++i)
    reversed[i % members * members + i / members] = shares[i];
  return reversed;
}

}  // namespace weir
