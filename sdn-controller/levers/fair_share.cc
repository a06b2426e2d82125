#include "weir/sdn-controller/levers/fair_share.h"

#include <algorithm>
#include <map>
#include <queue>

namespace weir::sdn {
namespace {

// A link; or one claim's ceiling, which acts as a link of its own.
struct Bottleneck {
  double left = 0;
  double weight = 0;  // of the claims that are still rising
  std::vector<size_t> claims{};

  double level() const { return std::max(left, 0.0) / weight; }
};

}  // namespace

std::vector<double> fair_shares(std::span<const Claim> claims,
                                const std::function<double(PortId)>& capacity) {
  std::vector<Bottleneck> bottlenecks;
  std::map<PortId, size_t> of_link;
  for (size_t i = 0; i < claims.size(); ++i) {
    bottlenecks.push_back({claims[i].ceiling, claims[i].weight, {i}});
    for (const PortId port : claims[i].links) {
      const auto [link, added] = of_link.emplace(port, bottlenecks.size());
      if (added) bottlenecks.push_back({capacity(port)});
      bottlenecks[link->second].weight += claims[i].weight;
      bottlenecks[link->second].claims.push_back(i);
    }
  }
  using Entry = std::pair<double, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> next_full;
  for (size_t i = 0; i < bottlenecks.size(); ++i) next_full.emplace(bottlenecks[i].level(), i);

  constexpr double kRising = -1;
  constexpr double kNoWeight = 1e-9;
  std::vector<double> shares(claims.size(), kRising);
  while (!next_full.empty()) {
    const auto [level, index] = next_full.top();
    next_full.pop();
    const Bottleneck& full = bottlenecks[index];
    if (full.weight < kNoWeight) continue;
    // Levels only rise as claims stop elsewhere, so an entry that is out of date goes back in.
    if (full.level() > level) {
      next_full.emplace(full.level(), index);
      continue;
    }
    for (const size_t claim : full.claims) {
      if (shares[claim] != kRising) continue;
      shares[claim] = level * claims[claim].weight;
      for (const PortId port : claims[claim].links) {
        Bottleneck& link = bottlenecks[of_link[port]];
        link.left -= shares[claim];
        link.weight -= claims[claim].weight;
      }
    }
  }
  return shares;
}

}  // namespace weir::sdn
