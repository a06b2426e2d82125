#pragma once

#include <deque>

#include "weir/core/fabric/fabric.h"
#include "weir/lab/sonic/host_agent.h"
#include "weir/lab/sonic/orchestrator.h"
#include "weir/lab/sonic/switch_databases.h"
#include "weir/lab/testbed/testbed.h"
#include "weir/sdn-controller/drivers/ovs/flow_installer.h"
#include "weir/sdn-controller/drivers/ovs/queue_table.h"

namespace weir::lab {

// What makes the lab look like a SONiC fabric to a controller: for each switch a redis-server and
// `weir agent switch`, sFlow from Open vSwitch, and under nic_tuning an agent for each host. OVS
// stands for the chips.
class SonicFabric : Immovable {
 public:
  SonicFabric(const FabricView& view, Testbed& testbed, sdn::QueueTable& queues, Time restart_after,
              Warn warn);

  // For `weir controller`.
  std::vector<std::string> controller_options();
  // The switches' own routing, which needs no controller.
  void route(const sdn::Routes& routes);
  // Starts again what has died.
  void tend(Time now);
  void publish(const FabricReading& reading);
  // Carries out what has been written to CONFIG_DB and to the NICs' files.
  void follow_writes(Fabric& fabric);
  // Each switch reloads its configuration, and each host's agent its policy.
  void follow_policy();

 private:
  struct SonicSwitch {
    SonicSwitch(const FabricView& view, Testbed& testbed, NodeId own_node);

    NodeId node;
    KeptProcess server;
    KeptProcess agent;
    agent::Redis redis;
    SwitchDatabases databases;
    Orchestrator orchestrator;
  };

  // A server that does not answer is ended, and so is started again in time.
  static void with_databases(SonicSwitch& each, const std::function<void()>& use);
  void boot(SonicSwitch& each);
  void start_sflow();
  void relay_sflow();
  void write_host_policy() const;
  void write_thresholds(const Orchestrator::Changes& changes);

  const FabricView& view_;
  Testbed& testbed_;
  sdn::QueueTable& queues_;
  Time restart_after_;
  Warn warn_;
  sdn::FlowInstaller flows_;
  VlanMap vlans_;
  std::optional<agent::SflowSocket> sflow_;
  std::deque<SonicSwitch> switches_;
  std::deque<HostAgent> hosts_;
};

// Throws MissingFeature.
std::filesystem::path need_redis_server();

}  // namespace weir::lab
