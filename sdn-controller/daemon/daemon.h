#pragma once

#include "weir/core/topology/fabric_config.h"
#include "weir/sdn-controller/daemon/agent_clients.h"
#include "weir/service/net/server.h"

namespace weir::sdn {

struct DaemonOptions {
  std::filesystem::path ovs_folder;
  std::map<NodeId, std::string> switches;  // their agents, under telemetry from switches
  std::optional<std::string> listen;       // without it, the daemon keeps its own time
  std::optional<std::string> metrics;
  std::optional<service::TlsFiles> tls;
  AgentOptions agents;
  std::optional<std::filesystem::path> log;
  bool quiet = false;
};

// Serves until a signal ends it.
void run_daemon(const FabricConfig& fabric, const DaemonOptions& options);

}  // namespace weir::sdn
