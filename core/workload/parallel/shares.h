// The parts of an uneven all-to-all, as CollectiveCall::shares has them.
#pragma once

#include <cstddef>
#include <vector>

namespace weir {

// From the weights of each member to each, row by row. The rows come to 1 on average.
std::vector<double> shares_of_matrix(std::vector<double> weights, size_t members);
// Every member divides its data among the receivers in the same proportions.
std::vector<double> shares_of_receivers(const std::vector<double>& weights);
// Each part goes back to where it came from.
std::vector<double> reversed_shares(const std::vector<double>& shares, size_t members);

}  // namespace weir
