#include "weir/sdn-controller/levers/weights.h"

#include <map>

#include "weir/core/config/scheduling.h"

namespace weir::sdn {
namespace {

constexpr double kLeastUnownedShare = 0.01;
// Times one more than its priority. It leaves the other classes next to nothing.
constexpr double kStrictShare = 100;

}  // namespace

Weights::Weights(const FabricView& view)
    : view_(view), tenant_of_host_(view.topology().host_count()) {
  const SchedulingRules rules(view.policy());
  const auto cheapest = static_cast<double>(std::ranges::min(rules.cost_per_byte));
  for (const TrafficClass& each : view.policy().classes) {
    class_shares_.push_back(
        each.strict ? kStrictShare * (each.priority + 1)
                    : cheapest / static_cast<double>(rules.cost_per_byte[each.priority]));
  }
  for (const Tenant& tenant : view.settings().tenants) {
    unowned_share_ = std::max(kLeastUnownedShare, unowned_share_ - tenant.share);
    for (const NodeId host : tenant.hosts) tenant_of_host_[host] = &tenant;
  }
}

std::vector<std::optional<PortId>> Weights::apply(const std::vector<const FlowSample*>& flows,
                                                  std::vector<Claim>& claims) const {
  using Group = std::pair<ClassId, const Tenant*>;
  const auto group_of = [&](const FlowSample* flow) {
    return Group(flow->traffic_class, tenant_of(*flow));
  };
  std::vector<std::optional<PortId>> shared_with_tenants(flows.size());
  if (std::ranges::all_of(
          flows, [&](const FlowSample* flow) { return group_of(flow) == group_of(flows.front()); }))
    return shared_with_tenants;

  std::map<PortId, std::map<Group, int>> users;
  for (size_t i = 0; i < flows.size(); ++i) {
    for (const PortId port : claims[i].links) ++users[port][group_of(flows[i])];
  }
  for (size_t i = 0; i < flows.size(); ++i) {
    const Group own = group_of(flows[i]);
    int alike = 1;  // on the most crowded link that its group shares
    for (const PortId port : claims[i].links) {
      const std::map<Group, int>& groups = users[port];
      if (groups.size() > 1) alike = std::max(alike, groups.at(own));
      const auto is_rival = [&](const auto& other) {
        return other.first.first == own.first && other.first.second != own.second;
      };
      if (!shared_with_tenants[i] && std::ranges::any_of(groups, is_rival))
        shared_with_tenants[i] = port;
    }
    claims[i].weight = class_shares_[own.first] *
                       (own.second != nullptr ? own.second->share : unowned_share_) / alike;
  }
  return shared_with_tenants;
}

}  // namespace weir::sdn
