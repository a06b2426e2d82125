#include <fmt/format.h>

#include "weir/cli/commands.h"
#include "weir/cli/common/scenario_options.h"
#include "weir/cli/common/tls_options.h"
#include "weir/formats/text/text.h"
#include "weir/os/trust.h"
#include "weir/sdn-controller/daemon/daemon.h"

namespace weir::cli {
namespace {

std::map<NodeId, std::string> agent_addresses(const Arguments& given, const Topology& topology) {
  std::map<NodeId, std::string> addresses;
  for (const std::string& pair : given) {
    const size_t equals = pair.find('=');
    const std::optional<NodeId> host = topology.find_node(pair.substr(0, equals));
    if (equals == std::string::npos || !host || !topology.is_host(*host)) {
      throw InputError(fmt::format(
          "--agent {} does not start with a host of the scenario; write it like {}=10.0.0.1:7765",
          formats::in_quotes(pair), topology.node(0).name));
    }
    if (!addresses.emplace(*host, pair.substr(equals + 1)).second)
      throw InputError(fmt::format("--agent names {} twice; keep one", pair.substr(0, equals)));
  }
  return addresses;
}

}  // namespace

ExitStatus controller_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("listen", text_value("ADDRESS")->required(),
                        "take telemetry here: unix:PATH, or HOST:PORT with TLS")(
      "ovs", text_value("DIR")->default_value("/var/run/openvswitch"),
      "the folder of Open vSwitch's sockets")(
      "agent", po::value<Arguments>()->value_name("HOST=ADDRESS"),
      "keep this host's agent on the policy and its limits; may be repeated")(
      "metrics", text_value("ADDRESS"), "serve Prometheus metrics here, at /metrics")(
      "log", text_value("FILE"), "append each change and alarm to this file, as JSON lines");
  add_tls_server_options(options);
  options.add_options()("set", po::value<Arguments>()->value_name("KEY=VALUE"),
                        "override a key; may be repeated")("quiet", "print only errors");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1);
  if (!parsed) return ExitStatus::done;

  os::require_not_squatted(parsed->files.front());
  const formats::LoadedScenario fabric =
      formats::load_fabric(parsed->files.front(), parsed->list("set"));
  if (const TransportKind kind = fabric.scenario.transport.kind; kind != TransportKind::roce)
    throw InputError(
        fmt::format("the controller tunes RoCE, not {}; remove transport.kind", name_of(kind)));
  sdn::DaemonOptions daemon{
      .ovs_folder = *parsed->text("ovs"),
      .listen = *parsed->text("listen"),
      .metrics = parsed->text("metrics"),
      .tls = {},
      .agents = {agent_addresses(parsed->list("agent"), fabric.scenario.topology),
                 formats::policy_file_of(fabric)},
      .log = parsed->text("log"),
      .quiet = parsed->has("quiet")};
  Arguments addresses{daemon.listen, daemon.metrics.value_or("")};
  for (const auto& [host, address] : daemon.agents.addresses) addresses.push_back(address);
  daemon.tls = tls_files_of(*parsed, addresses);
  sdn::run_daemon(fabric.scenario, daemon);
  return ExitStatus::done;
}

}  // namespace weir::cli
