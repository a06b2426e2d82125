// The OpenFlow rules that make Open vSwitch forward as the model's routing does.
#pragma once

#include <set>
#include <span>

#include "weir/core/telemetry/telemetry.h"

#include "weir/sdn-controller/drivers/ovs/openflow.h"
#include "weir/sdn-controller/protocol/routes.h"

namespace weir::sdn {

// A switch is a bridge of the same name, and numbers its ports from 1.
inline uint32_t openflow_port(const Topology& topology, PortId port) {
  return topology.port(port).index + 1;
}

// What a bridge would drop leaves by this port, so that lockstep does not wait for it.
inline constexpr uint32_t kDropPort = 65000;

struct FlowTable {
  std::set<FlowRule> rules;
  std::vector<SelectGroup> groups{};
};

// By switch. Each queue pair's path is the one that the model hashes it to: a rule for its
// destination where a switch has one way on, and for its 5-tuple where it has several. Other
// traffic takes a select group there.
std::vector<FlowTable> flow_tables(const Topology& topology, Routing& routing,
                                   const Routes& routes);

// The rules that send one flow out of `egress`, ahead of those above.
std::array<FlowRule, 2> pinning_rules(const Topology& topology, const FlowSample& flow,
                                      PortId egress);

// Of a switch's rules, those of pinning_rules() whose port is still a shortest way.
std::set<FlowRule> lasting_pins(const Topology& topology, Routing& routing, NodeId node,
                                const std::set<FlowRule>& rules);

}  // namespace weir::sdn
