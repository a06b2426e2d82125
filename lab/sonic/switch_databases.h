#pragma once

#include "weir/agent/switch/redis.h"
#include "weir/core/telemetry/readings.h"
#include "weir/core/topology/fabric_config.h"
#include "weir/core/topology/routing.h"

namespace weir::lab {

// Writes to one lab switch's Redis what SONiC's own daemons would: its configuration, the state of
// its ports and routes, and its counters. Each call throws RunError while Redis is away.
class SwitchDatabases {
 public:
  SwitchDatabases(const FabricConfig& fabric, NodeId node, agent::Redis& redis)
      : fabric_(fabric), node_(node), redis_(redis) {}

  // Empties them first, as `config reload` does.
  void boot();
  void publish_routes(Routing& routing);
  void publish(const SwitchReading& reading);

 private:
  void configure_queues(PortId port, std::vector<agent::Redis::Command>& config) const;

  const FabricConfig& fabric_;
  NodeId node_;
  agent::Redis& redis_;
};

// The ids of a port, and of its queues and priority groups.
std::string port_oid(uint32_t port);
std::string queue_oid(uint32_t port, Priority priority);
std::string group_oid(uint32_t port, Priority priority);
// Of whatever is at the far end of a switch's port.
std::string neighbour_address(const Topology& topology, PortId port);
// As sFlow gives it.
inline uint32_t interface_index_of(const Topology& topology, PortId port) {
  return 4 * topology.port(port).index + 1;
}

}  // namespace weir::lab
