#include "weir/lab/requirements.h"

#include <fmt/format.h>

#include <set>

#include "weir/agent/host_programs.h"
#include "weir/core/error.h"
#include "weir/lab/net/links.h"
#include "weir/lab/ovs/daemons.h"

namespace weir::lab {
namespace {
constexpr uint32_t kMostHosts = 256;
constexpr uint32_t kMostSwitches = 64;
constexpr uint32_t kMostSwitchPorts = 1024;
// Names become interfaces, which allow 15 bytes, and a host's gain "-eth15".
constexpr size_t kLongestName = 9;

std::optional<std::string> unusable_name(const Topology& topology) {
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const std::string& name = topology.node(node).name;
    static const std::set<std::string> own{"cabling", "engine", "switches", "drop",
                                           "to",      "lo",     "all",      "default"};
    if (name.size() > kLongestName || name.find('-') != std::string::npos || own.contains(name))
      return name;
  }
  return std::nullopt;
}

std::optional<std::string> simulator_only_feature(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  if (scenario.transport.framing != Framing{}) return "topology.framing, since its frames are real";
  if (scenario.policy.pause_scope == PauseScope::link) return "flow_control: 802.3x";
  if (topology.has_bonded_nics()) return "hosts with several NICs for one rank";
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    if (traffic_class.dcqcn.feedback == Feedback::ack) return "dcqcn.feedback: ack";
  }
  for (const Fault& fault : scenario.faults) {
    if (fault.kind == Fault::Kind::routing_loop) return "the fault pfc-deadlock";
  }
  if (const auto name = unusable_name(topology)) {
    return fmt::format(
        "a node named '{}': names have up to 9 letters and no '-', and some are its own", *name);
  }
  std::set<std::string> ports;
  for (PortId port = 0; port < topology.port_count(); ++port) {
    if (!ports.insert(topology.port_name(port)).second) return "two links between the same nodes";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> machine_obstacle() {
  if (::geteuid() != 0) {
    return "it needs root, to load eBPF programs and create network namespaces; run it with sudo";
  }
  if (std::error_code missing; std::filesystem::temp_directory_path(missing).empty()) {
    return "it has no temporary folder; set TMPDIR to one that exists";
  }
  if (std::optional<std::string> obstacle = ovs_obstacle()) return obstacle;
  try {
    const NetworkNamespace trial;
    const NetworkNamespace::Visit visit(trial);
    create_veth("near", {"far", mac_address(0), trial}, 1500);
    agent::HostPrograms(Policy{}, {.line_rate = LinkSpec{}.rate}).attach(bring_up("near"));
  } catch (const MissingFeature& error) {
    return error.what();
  } catch (const RunError& error) {
    return fmt::format(
        "{}; it needs a kernel with network namespaces and veth, and in a container, "
        "a privileged one",
        error.what());
  }
  return std::nullopt;
}

std::optional<std::string> scenario_obstacle(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  if (const std::optional<std::string> feature = simulator_only_feature(scenario)) {
    return fmt::format("the lab cannot do {}; use `weir sim`", *feature);
  }
  if (topology.host_count() <= kMostHosts && topology.switch_count() <= kMostSwitches &&
      topology.switch_ports().size() <= kMostSwitchPorts) {
    return std::nullopt;
  }
  return fmt::format(
      "the lab holds {} hosts, {} switches and {} switch ports at most, and this fabric has {}, {} "
      "and {}; use `weir sim`, or a smaller topology",
      kMostHosts, kMostSwitches, kMostSwitchPorts, topology.host_count(), topology.switch_count(),
      topology.switch_ports().size());
}

}  // namespace weir::lab
