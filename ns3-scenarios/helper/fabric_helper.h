#pragma once

#include <ns3/node-container.h>

#include "weir/core/run/run.h"
#include "weir/ns3-scenarios/model/fabric_device.h"
#include "weir/ns3-scenarios/model/ns3_engine.h"
#include "weir/sim/direct_control.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::sim {

// Installs a scenario in ns-3: a node for each host and switch, devices and channels, and an
// application for each workload on one more node. Simulator::Run() returns when the workloads are
// done. The scenario must outlive this, and this the run.
class FabricHelper final : Pinned {
 public:
  enum class Mode {
    observed,
    fast,  // somewhat faster, with the same results: the Tx and Rx trace sources stay silent
  };

  explicit FabricHelper(const Scenario& scenario, Mode mode = Mode::observed,
                        ProgressListener on_progress = {});

  // In the topology's order: hosts, then switches.
  const ns3::NodeContainer& nodes() const { return nodes_; }
  ns3::Ptr<FabricDevice> device(PortId port) const { return devices_[port]; }
  RunResult result();

 private:
  void create_devices(const Topology& topology);

  Ns3Engine engine_;
  TrafficPlan plan_;
  SimulatedHosts hosts_;
  DirectControl control_;
  ns3::NodeContainer nodes_;
  std::vector<ns3::Ptr<FabricDevice>> devices_;
  std::unique_ptr<TransportStore> tcp_;
  std::optional<Run> run_;
};

}  // namespace weir::sim
