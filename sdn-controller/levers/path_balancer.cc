#include "weir/sdn-controller/levers/path_balancer.h"

#include <utility>

#include "weir/core/topology/best_path.h"
#include "weir/sdn-controller/levers/long_flows.h"

namespace weir::sdn {
namespace {

constexpr double kOverloaded = 1.02;
constexpr size_t kLongestChain = 12;
// It bounds a round's time. What is left waits for the next.
constexpr size_t kMostSearches = 256;
// A move reorders packets, so it must gain more than rounding would.
constexpr double kWorthAMove = 0.005;
// Of equal paths this picks the emptiest.
constexpr double kSpreading = 1e-4;

double cost_of(double load) {
  const double excess = std::max(0.0, load - 1);
  return excess * excess + kSpreading * load * load;
}

}  // namespace

PathBalancer::PathBalancer(const FabricView& view, Routing& routing, std::vector<Flow> flows)
    : view_(view),
      routing_(routing),
      flows_(std::move(flows)),
      loads_(view.topology().port_count()),
      users_(loads_.size()) {
  for (size_t flow = 0; flow < flows_.size(); ++flow) count(flow, 1);
}

void PathBalancer::count(size_t flow, int sign) {
  for (const PortId port : flows_[flow].path) {
    if (!is_fabric_link(port)) continue;
    cost_ -= cost_of(loads_[port]);
    loads_[port] += sign * flows_[flow].demand / bps(view_.rate(port));
    cost_ += cost_of(loads_[port]);
    users_[port].first += sign;
    users_[port].second += sign > 0 ? flow : -flow;
  }
}

void PathBalancer::lay(size_t flow, Path path) {
  flows_[flow].path = std::move(path);
  count(flow, 1);
}

std::optional<PortId> PathBalancer::worst_link(size_t flow) const {
  const PortId port =
      *std::ranges::max_element(flows_[flow].path, {}, [&](PortId each) { return loads_[each]; });
  return loads_[port] > kOverloaded ? std::optional(port) : std::nullopt;
}

// For a flow that has been lifted. Empty if there is none.
Path PathBalancer::best_path(size_t flow, std::optional<PortId> avoided) {
  ++searches_;
  const Flow& own = flows_[flow];
  const auto extend = [&](PortId port, double rest) {
    if (port == avoided) return std::numeric_limits<double>::infinity();
    if (!is_fabric_link(port)) return rest;
    return rest + cost_of(loads_[port] + own.demand / bps(view_.rate(port))) -
           cost_of(loads_[port]);
  };
  return cheapest_path(view_.topology(), routing_, own.path.front(), own.destination, extend).path;
}

void PathBalancer::replace_path(size_t flow) {
  lift(flow);
  const Path path = best_path(flow, std::nullopt);
  lay(flow, path.empty() ? flows_[flow].path : path);
}

bool PathBalancer::improve_from(size_t flow) {
  const double before = cost_;
  Undo undo;
  const auto has_moved = [&](size_t other) {
    return std::ranges::count(undo, other, &Undo::value_type::first) != 0;
  };
  std::optional<PortId> crowded = worst_link(flow);
  while (crowded && undo.size() < kLongestChain) {
    undo.emplace_back(flow, flows_[flow].path);
    lift(flow);
    const Path path = best_path(flow, crowded);
    lay(flow, path.empty() ? flows_[flow].path : path);
    if (cost_ < before - kWorthAMove) return true;
    crowded = path.empty() ? std::nullopt : worst_link(flow);
    // Where every link is crowded, displacing another flow only passes the trouble round.
    if (!crowded || users_[*crowded].first != 2) break;
    flow = users_[*crowded].second - flow;
    if (has_moved(flow)) break;
  }
  for (; !undo.empty(); undo.pop_back()) {
    lift(undo.back().first);
    lay(undo.back().first, undo.back().second);
  }
  return false;
}

void PathBalancer::balance() {
  for (bool improved = true; std::exchange(improved, false);) {
    for (size_t flow = 0; flow < flows_.size() && searches_ < kMostSearches; ++flow)
      improved |= improve_from(flow);
  }
}

}  // namespace weir::sdn
