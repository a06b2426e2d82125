#include "weir/sdn-controller/levers/fair_share.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace weir::sdn {
namespace {

class WaterFilling {
 public:
  WaterFilling(std::span<const Claim> claims, std::vector<double> capacities)
      : claims_(claims),
        left_(std::move(capacities)),
        weights_(left_.size()),
        first_user_(left_.size() + 1),
        shares_(claims.size(), kRising) {
    for (const Claim& claim : claims) {
      for (const PortId port : claim.links) ++first_user_[port];
    }
    std::partial_sum(first_user_.begin(), first_user_.end(), first_user_.begin());
    users_.resize(first_user_.back());
    for (size_t i = 0; i < claims.size(); ++i) {
      for (const PortId port : claims[i].links) {
        users_[--first_user_[port]] = i;
        weights_[port] += claims[i].weight;
      }
    }
  }

  std::vector<double> fill() {
    // The level at which each link is full; and each claim at its ceiling, numbered after the
    // links.
    using Stop = std::pair<double, size_t>;
    std::vector<Stop> stops;
    for (size_t i = 0; i < claims_.size(); ++i) {
      // A link with one user is no more than a ceiling on it.
      double ceiling = claims_[i].ceiling;
      for (const PortId port : claims_[i].links) {
        if (user_count(port) == 1) ceiling = std::min(ceiling, left_[port]);
      }
      if (std::isfinite(ceiling)) stops.emplace_back(ceiling / claims_[i].weight, left_.size() + i);
    }
    for (size_t port = 0; port < left_.size(); ++port) {
      if (user_count(port) > 1) stops.emplace_back(level_of(port), port);
    }
    std::priority_queue<Stop, std::vector<Stop>, std::greater<>> next(std::greater<>(),
                                                                      std::move(stops));
    while (stopped_ < claims_.size() && !next.empty()) {
      const auto [level, index] = next.top();
      next.pop();
      if (index >= left_.size()) {
        stop(index - left_.size(), level);
      } else if (weights_[index] > kNoWeight && level_of(index) > level) {
        next.emplace(level_of(index), index);  // claims that stopped elsewhere have left it room
      } else {
        for (size_t user = first_user_[index]; user < first_user_[index + 1]; ++user)
          stop(users_[user], level);
      }
    }
    return std::move(shares_);
  }

 private:
  static constexpr double kRising = -1;
  static constexpr double kNoWeight = 1e-9;

  size_t user_count(size_t port) const { return first_user_[port + 1] - first_user_[port]; }
  double level_of(size_t port) const { return std::max(left_[port], 0.0) / weights_[port]; }

  void stop(size_t claim, double level) {
    if (shares_[claim] != kRising) return;
    ++stopped_;
    shares_[claim] = level * claims_[claim].weight;
    for (const PortId port : claims_[claim].links) {
      left_[port] -= shares_[claim];
      weights_[port] -= claims_[claim].weight;
    }
  }

  std::span<const Claim> claims_;
  // These three are by port. The weights are of the claims that are still rising.
  std::vector<double> left_;
  std::vector<double> weights_;
  std::vector<size_t> first_user_;
  std::vector<size_t> users_;
  std::vector<double> shares_;
  size_t stopped_ = 0;
};

}  // namespace

std::vector<double> fair_shares(std::span<const Claim> claims, std::vector<double> capacities) {
  return WaterFilling(claims, std::move(capacities)).fill();
}

}  // namespace weir::sdn
