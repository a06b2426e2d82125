#include <fmt/format.h>

#include "weir/cli/commands.h"
#include "weir/cli/common/agent_addresses.h"
#include "weir/cli/common/scenario_options.h"
#include "weir/cli/common/tls_options.h"
#include "weir/formats/text/text.h"
#include "weir/os/trust.h"
#include "weir/sdn-controller/daemon/daemon.h"

namespace weir::cli {
namespace {

po::options_description controller_options() {
  po::options_description options("Options", 100);
  options.add_options()("switch", po::value<Arguments>()->value_name("NAME=ADDRESS"),
                        "the agent of this SONiC switch; give one for each")(
      "write",
      "let changes through to those switches and their hosts; without it they are only logged")(
      "listen", text_value("ADDRESS"),
      "make a round whenever called here: unix:PATH, or HOST:PORT with TLS")(
      "ovs", text_value("DIR")->default_value("/var/run/openvswitch"),
      "the folder of Open vSwitch's sockets")("agent",
                                              po::value<Arguments>()->value_name("HOST=ADDRESS"),
                                              "the agent of this host; may be repeated")(
      "metrics", text_value("ADDRESS"), "serve Prometheus metrics here, at /metrics")(
      "log", text_value("FILE"), "append each change and alarm to this file, as JSON lines");
  add_tls_server_options(options);
  options.add_options()("set", po::value<Arguments>()->value_name("KEY=VALUE"),
                        "override a key; may be repeated")("quiet", "print only errors");
  return options;
}

std::map<NodeId, std::string> addresses_of_nodes(const Parsed& parsed, const std::string& option,
                                                 const Topology& topology) {
  const bool wants_hosts = option == "agent";
  std::map<NodeId, std::string> addresses;
  for (const auto& [name, address] : named_addresses(parsed, option)) {
    const std::optional<NodeId> node = topology.find_node(name);
    if (!node || topology.is_host(*node) != wants_hosts) {
      throw InputError(fmt::format(
          "--{} {} does not start with a {} of the scenario; write it like {}=10.0.0.1:7765",
          option, formats::in_quotes(fmt::format("{}={}", name, address)),
          wants_hosts ? "host" : "switch",
          topology.node(wants_hosts ? 0 : topology.host_count()).name));
    }
    addresses[*node] = address;
  }
  return addresses;
}

void check_for_sonic(const Parsed& parsed, const Scenario& fabric,
                     const sdn::DaemonOptions& daemon) {
  const Topology& topology = fabric.topology;
  if (!parsed.options["ovs"].defaulted())
    throw InputError("--ovs has no effect under telemetry: switch; leave it out");
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    if (daemon.switches.contains(node)) continue;
    throw InputError(
        fmt::format("under telemetry: switch every switch needs an agent; add --switch {}=ADDRESS",
                    topology.node(node).name));
  }
  if (fabric.policy.controller.nic_tuning && daemon.agents.addresses.empty())
    throw InputError("nic_tuning works through the hosts' agents; give each with --agent");
}

void check_for_ovs(const Parsed& parsed, const Scenario& fabric) {
  if (parsed.has("switch") || parsed.has("write") || fabric.policy.controller.nic_tuning) {
    throw InputError(
        "--switch, --write and nic_tuning are for SONiC's switches; set "
        "policy.controller.telemetry to switch");
  }
  if (!parsed.has("listen"))
    throw InputError("the option '--listen' is required, since Open vSwitch has no queues to read");
}

}  // namespace

ExitStatus controller_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = parse(self, arguments, controller_options(), 1);
  if (!parsed) return ExitStatus::done;

  os::require_not_squatted(parsed->files.front());
  formats::LoadedScenario fabric = formats::load_fabric(parsed->files.front(), parsed->list("set"));
  Scenario& scenario = fabric.scenario;
  if (const TransportKind kind = scenario.transport.kind; kind != TransportKind::roce)
    throw InputError(
        fmt::format("the controller tunes RoCE, not {}; remove transport.kind", name_of(kind)));
  sdn::DaemonOptions daemon{.ovs_folder = *parsed->text("ovs"),
                            .switches = addresses_of_nodes(*parsed, "switch", scenario.topology),
                            .listen = parsed->text("listen"),
                            .metrics = parsed->text("metrics"),
                            .tls = {},
                            .agents = {addresses_of_nodes(*parsed, "agent", scenario.topology),
                                       formats::policy_file_of(fabric)},
                            .log = parsed->text("log"),
                            .quiet = parsed->has("quiet")};
  if (ControllerSettings& settings = scenario.policy.controller; settings.reads_switches()) {
    check_for_sonic(*parsed, scenario, daemon);
    settings.shadow |= !parsed->has("write");
  } else {
    check_for_ovs(*parsed, scenario);
  }
  Arguments addresses{daemon.listen.value_or(""), daemon.metrics.value_or("")};
  for (const auto* agents : {&daemon.switches, &daemon.agents.addresses}) {
    for (const auto& [node, address] : *agents) addresses.push_back(address);
  }
  daemon.tls = tls_files_of(*parsed, addresses);
  sdn::run_daemon(scenario, daemon);
  return ExitStatus::done;
}

}  // namespace weir::cli
