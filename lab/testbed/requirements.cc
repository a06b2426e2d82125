#include "weir/lab/testbed/requirements.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "weir/core/topology/port_classes.h"
#include "weir/lab/ovs/trunk.h"

namespace weir::lab {
namespace {

constexpr uint32_t kMostHosts = 256;
constexpr uint32_t kMostHostAgents = 64;
constexpr uint32_t kMostSwitches = 64;
constexpr uint32_t kMostSwitchPorts = 1024;
constexpr size_t kLongestNodeName = 32;  // a switch's is part of its socket's path

std::optional<std::string> simulator_only_feature(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  if (scenario.is_fast) return "a fast run, since it sends every frame";
  if (scenario.transport.kind != TransportKind::roce)
    return fmt::format("transport.kind: {}, since its hosts speak RoCE",
                       name_of(scenario.transport.kind));
  if (scenario.switching.scheduled) return "scheduled switching, since OVS forwards whole frames";
  if (!scenario.keeps_paths()) return "load balancing other than ECMP";
  if (scenario.switching.has_second_lanes())
    return "a torus with over four switches on an axis, whose routes change lanes";
  if (std::ranges::any_of(scenario.workloads, [](const WorkloadSpec& spec) {
        return spec.pattern->traits().reduces_in_network;
      }))
    return "in-network reduction";
  if (const ControllerSettings& controller = scenario.policy.controller; controller.nic_tuning) {
    if (!controller.reads_switches()) return "nic_tuning without telemetry: switch";
    if (scenario.policy.acts_on_acks())
      return "nic_tuning beside a rate control that the hosts' agents refuse";
    if (topology.host_count() > kMostHostAgents)
      return fmt::format("nic_tuning on over {} hosts, each with its agent", kMostHostAgents);
  }
  if (scenario.transport.framing != Framing{}) return "topology.framing, since its frames are real";
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const auto& [name, ports] = topology.node(node);
    if (name.size() > kLongestNodeName)
      return fmt::format("a name as long as '{}', which has over {} letters", name,
                         kLongestNodeName);
    if (!topology.is_host(node) || !topology.has_bonded_nics()) continue;
    for (const PortId nic : ports) {
      if (topology.port(nic).link.rate != topology.port(ports[0]).link.rate)
        return "bonded NICs of different rates, as " + name + " has";
    }
  }
  std::set<std::string> taken;
  for (const std::string& name : ovs_names(topology)) {
    if (!taken.insert(name).second)
      return fmt::format("these node names, which give two parts of OVS the name '{}'", name);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> scenario_obstacle(const Scenario& scenario, const DataPath& data_path) {
  const Topology& topology = scenario.topology;
  if (topology.host_count() > kMostHosts || topology.switch_count() > kMostSwitches ||
      topology.switch_ports().size() > kMostSwitchPorts) {
    return fmt::format(
        "the lab holds {} hosts, {} switches and {} switch ports at most, and this fabric has {}, "
        "{} and {}; use `weir sim`, or a smaller topology",
        kMostHosts, kMostSwitches, kMostSwitchPorts, topology.host_count(), topology.switch_count(),
        topology.switch_ports().size());
  }
  if (const std::optional<std::string> feature = simulator_only_feature(scenario)) {
    return fmt::format("the lab cannot do {}; use `weir sim`", *feature);
  }
  const size_t frame = Trunk::largest_frame(scenario);
  if (data_path.ovs == OvsPorts::af_xdp && frame > kLargestOvsXdpFrame) {
    return fmt::format(
        "OVS's AF_XDP ports carry {} bytes, and these frames have {}; set topology.mtu to 2048 or "
        "less, or use --ovs-ports tap",
        kLargestOvsXdpFrame, frame);
  }
  return std::nullopt;
}

std::optional<std::string> policy_change_obstacle(const Scenario& running, const Policy& wanted) {
  for (const PortId port : running.topology.switch_ports()) {
    if (const auto setting =
            find_fixed_difference(running.policy, wanted, place_of(running.topology, port),
                                  running.topology.port(port).link.rate)) {
      return fmt::format("a running lab cannot change {}; leave that as it is, or start a new lab",
                         *setting);
    }
  }
  return std::nullopt;
}

}  // namespace weir::lab
