#include "weir/lab/requirements.h"

#include <fmt/format.h>

#include "weir/agent/host_programs.h"
#include "weir/core/error.h"
#include "weir/lab/net/links.h"
#include "weir/lab/ovs/daemons.h"

namespace weir::lab {
namespace {
constexpr uint32_t kMostHosts = 256;
constexpr uint32_t kMostSwitches = 64;
constexpr uint32_t kMostSwitchPorts = 1024;
}  // namespace

std::optional<std::string> machine_obstacle() {
  if (::geteuid() != 0) {
    return "it needs root, to load eBPF programs and create network namespaces; run it with sudo";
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

std::optional<std::string> size_obstacle(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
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
