#include "weir/ns3-scenarios/helper/fabric_helper.h"

#include "weir/ns3-scenarios/model/workload_application.h"
#include "weir/ns3-scenarios/tcp/tcp_transport.h"

namespace weir::sim {

FabricHelper::FabricHelper(const Scenario& scenario, Mode mode, ProgressListener on_progress)
    : plan_(scenario), hosts_(scenario, plan_.queue_pairs), control_(scenario) {
  create_devices(scenario.topology);
  // Before the run starts, so that its applications are set going before anything else happens.
  const auto launcher = ns3::CreateObject<ns3::Node>();
  if (scenario.transport.kind == TransportKind::tcp)
    tcp_ = std::make_unique<TcpTransports>(scenario.transport);
  run_.emplace(scenario, plan_,
               Backend{engine_, [this](PortId /*nic*/) -> HostPath& { return hosts_; }, tcp_.get()},
               control_);
  for (NodeId node = 0; node < nodes_.GetN(); ++node)
    engine_.set_context(run_->fabric().scheduler_of(node), nodes_.Get(node)->GetId());
  hosts_.watch(run_->fabric());
  for (PortId port = 0; port < devices_.size(); ++port) {
    Fabric& fabric = run_->fabric();
    devices_[port]->Serve(fabric.port(port), mode == Mode::observed);
  }
  for (Job& job : run_->jobs()) {
    if (job.spec().after) continue;
    const auto application = ns3::CreateObject<WorkloadApplication>(job);
    application->SetStartTime(to_ns3(job.spec().start));
    launcher->AddApplication(application);
  }
  run_->start(std::move(on_progress));
}

void FabricHelper::create_devices(const Topology& topology) {
  nodes_.Create(topology.node_count());
  for (PortId port = 0; port < topology.port_count(); ++port) {
    devices_.push_back(ns3::CreateObject<FabricDevice>(port, engine_));
    nodes_.Get(topology.port(port).node)->AddDevice(devices_.back());
  }
  for (PortId port = 0; port < topology.port_count(); port += 2) {
    FabricDevice& near = *devices_[port];
    FabricDevice& far = *devices_[far_port(port)];
    const auto channel = ns3::CreateObject<FabricChannel>(topology.port(port).link, near, far);
    near.Attach(channel, far);
    far.Attach(channel, near);
  }
}

RunResult FabricHelper::result() {
  if (!run_->has_ended()) {
    run_->fail(from_ns3(ns3::Simulator::Now()), "ns-3 was stopped before the workloads were done");
  }
  return run_->result();
}

}  // namespace weir::sim
