#pragma once

#include <ns3/node-container.h>

#include "weir/core/run/run.h"
#include "weir/ns3-scenarios/model/event_bridge.h"
#include "weir/ns3-scenarios/model/fabric_device.h"
#include "weir/sim/direct_control.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::sim {

class TcpSockets;
class TcpTransport;

// Installs a scenario in ns-3: a node for each host and switch, devices and channels, and an
// application for each workload on one more node. Simulator::Run() returns when the workloads are
// done. The scenario must outlive this, and this the run.
class FabricHelper final : Backend {
 public:
  enum class Mode {
    observed,  // trace sources fire, and Simulator::Now() is exact in them
    // Several times faster, with the same results. The Tx and Rx trace sources stay silent, and
    // other ns-3 events may meet the model up to a microsecond late.
    fast,
  };

  explicit FabricHelper(const Scenario& scenario, Mode mode = Mode::observed,
                        ProgressListener on_progress = {});

  // In the topology's order: hosts, then switches.
  const ns3::NodeContainer& nodes() const { return nodes_; }
  ns3::Ptr<FabricDevice> device(PortId port) const { return devices_[port]; }
  RunResult result();

 private:
  Scheduler& scheduler() override { return bridge_.scheduler(); }
  Wire& wire(PortId port) override { return *devices_[port]; }
  std::unique_ptr<Transport> make_tcp(QpId qp, const QueuePairSpec& spec, TransportContext& context,
                                      TransportPort& port) override;

  HostPath& host_path(PortId /*nic*/) override { return hosts_; }
  void create_devices(const Topology& topology);

  const Topology& topology_;
  EventBridge bridge_;
  TrafficPlan plan_;
  SimulatedHosts hosts_;
  DirectControl control_;
  ns3::NodeContainer nodes_;
  std::vector<ns3::Ptr<FabricDevice>> devices_;
  std::shared_ptr<TcpSockets> tcp_sockets_;
  TcpTransport* last_tcp_ = nullptr;
  std::optional<Run> run_;
};

}  // namespace weir::sim
