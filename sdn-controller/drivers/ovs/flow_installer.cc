#include "weir/sdn-controller/drivers/ovs/flow_installer.h"

#include <algorithm>

namespace weir::sdn {

template <class Wanted>
void FlowInstaller::rewrite(NodeId node, const Wanted& wanted_given) {
  OpenFlow bridge(run_folder_, topology_.node(node).name);
  const std::vector<FlowRule> read = bridge.own_rules();
  const std::set<FlowRule> present(read.begin(), read.end());
  const std::set<FlowRule> wanted = wanted_given(present);
  std::vector<FlowRule> added;
  std::ranges::set_difference(wanted, present, std::back_inserter(added));
  std::vector<FlowRule> removed;
  std::ranges::set_difference(present, wanted, std::back_inserter(removed));
  // Adding a rule replaces the one with its match, and leaves no moment without either.
  std::set<std::pair<uint16_t, FlowMatch>> replaced;
  for (const FlowRule& rule : added) replaced.emplace(rule.priority, rule.match);
  std::erase_if(removed, [&](const FlowRule& rule) {
    return replaced.contains({rule.priority, rule.match});
  });
  if (!added.empty() || !removed.empty()) bridge.change(removed, added);
}

void FlowInstaller::route(const Routes& routes) {
  Routing& routing = routing_.emplace(topology_);
  for (const PortId port : routes.down) routing.set_link(port, false);
  std::vector<FlowTable> tables = flow_tables(topology_, routing, routes);
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node) {
    FlowTable& table = tables[node - topology_.host_count()];
    if (!table.groups.empty()) {
      OpenFlow(run_folder_, topology_.node(node).name, OpenFlow::Version::for_groups)
          .set_groups(table.groups);
    }
    rewrite(node, [&](const std::set<FlowRule>& present) {
      std::set<FlowRule> wanted = lasting_pins(topology_, routing, node, present);
      wanted.merge(table.rules);
      return wanted;
    });
  }
}

void FlowInstaller::move(const FlowChange& change) {
  for (size_t hop = change.path.size(); hop-- > 1;) {
    if (routing_->leads_to(change.path[hop], change.seen.destination))
      pin(topology_.port(change.path[hop]).node, change.seen, change.path[hop]);
  }
}

void FlowInstaller::pin(NodeId node, const FlowSample& flow, std::optional<PortId> egress) {
  const std::array<FlowRule, 2> pins =
      pinning_rules(topology_, flow, egress.value_or(topology_.node(node).ports.front()));
  rewrite(node, [&](std::set<FlowRule> rules) {
    std::erase_if(rules, [&](const FlowRule& rule) {
      const auto flow_of = [](const FlowMatch& match) {
        return std::tie(match.ip_source, match.ip_destination, match.udp_source);
      };
      return rule.priority >= pins[0].priority && flow_of(rule.match) == flow_of(pins[0].match);
    });
    if (egress) rules.insert(pins.begin(), pins.end());
    return rules;
  });
}

}  // namespace weir::sdn
