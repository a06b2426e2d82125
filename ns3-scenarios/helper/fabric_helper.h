#pragma once

#include <ns3/application-container.h>
#include <ns3/net-device-container.h>
#include <ns3/node-container.h>
#include <ns3/object-factory.h>
#include <ns3/trace-helper.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/core/run/run.h"
#include "weir/ns3-scenarios/model/fabric_device.h"
#include "weir/ns3-scenarios/model/schemes.h"
#include "weir/sim/direct_control.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::sim {

class Capture;
class TcpTransports;

// Installs a scenario in ns-3: a named node for each host and switch, devices and channels, and an
// application for each workload. Simulator::Run() returns when the workloads are done. The scenario
// must outlive this, and this the run. What the scenario does not allow throws InputError.
class FabricHelper final : public ns3::PcapHelperForDevice, PacketSink, Immovable {
 public:
  enum class Mode {
    observed,
    fast,  // somewhat faster, with the same results: of the trace sources, only Drop fires
  };

  explicit FabricHelper(const Scenario& scenario, Mode mode = Mode::observed,
                        ProgressListener on_progress = {});
  ~FabricHelper() override;

  // In the topology's order: hosts, then switches.
  const ns3::NodeContainer& nodes() const { return nodes_; }
  ns3::NodeContainer hosts() const;
  ns3::NodeContainer switches() const;
  // Host by host.
  ns3::NetDeviceContainer nics() const;
  ns3::Ptr<FabricDevice> device(PortId port) const { return devices_.at(port); }
  // Of the workloads that follow no other, in the scenario's order.
  const ns3::ApplicationContainer& workloads() const { return workloads_; }

  // Gives every host IPv4, the fabric's addresses, routes and ns-3's default queue discs.
  void install_internet_stack();
  // The address which that gives a host's NIC.
  ns3::Ipv4Address address_of(const std::string& host, uint32_t nic = 0) const;

  // The factory makes a MarkingScheme for each switch port.
  void set_marking(const ns3::ObjectFactory& factory);
  // The factory makes a LoadBalancingScheme for each switch.
  void set_load_balancer(const ns3::ObjectFactory& factory);

  // The fabric then outlasts its workloads, until Simulator::Stop() or the scenario's `stop`.
  void keep_open();
  // After Simulator::Run(), and before Simulator::Destroy().
  RunResult result();
  // The ns-3 packets that are in the fabric.
  size_t packets_in_flight() const { return context_.payloads.size(); }

 private:
  void create_nodes();
  void serve_ports(Mode mode);
  void install_ipv4_once();
  void add_workloads();
  // A guest packet has been taken in by its host.
  void arrive(Time now, const Packet& packet) override;
  void EnablePcapInternal(std::string prefix, ns3::Ptr<ns3::NetDevice> device, bool promiscuous,
                          bool is_whole_name) override;

  FabricContext context_;
  const Topology& topology_;
  TrafficPlan plan_;
  SimulatedHosts hosts_;
  DirectControl control_;
  ns3::NodeContainer nodes_;
  std::vector<ns3::Ptr<FabricDevice>> devices_;
  ns3::ApplicationContainer workloads_;
  std::unique_ptr<TcpTransports> tcp_;
  std::optional<Run> run_;
  std::unique_ptr<Capture> capture_;
  bool has_ipv4_ = false;
  bool is_open_ = false;
};

}  // namespace weir::sim
