#include "weir/ns3-scenarios/helper/fabric_helper.h"

#include "weir/ns3-scenarios/model/workload_application.h"
#include "weir/ns3-scenarios/tcp/tcp_transport.h"

namespace weir::sim {

FabricHelper::FabricHelper(const Scenario& scenario, Mode mode, ProgressListener on_progress)
    : topology_(scenario.topology),
      // TCP reads ns-3's clock, which must then be exact.
      bridge_(mode == Mode::fast && scenario.transport.kind != TransportKind::tcp ? 1_us : Time()),
      plan_(scenario),
      hosts_(scenario, plan_.queue_pairs),
      control_(scenario) {
  create_devices(scenario.topology);
  // Before the run starts, so that its applications are set going before anything else happens.
  const auto launcher = ns3::CreateObject<ns3::Node>();
  run_.emplace(scenario, plan_, static_cast<Backend&>(*this), control_);
  hosts_.watch(run_->fabric());
  for (PortId port = 0; port < devices_.size(); ++port) {
    Fabric& fabric = run_->fabric();
    devices_[port]->Serve(fabric.port(port));
    if (mode == Mode::fast) fabric.port(port).bypass_wire(fabric.port(far_port(port)));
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
    devices_.push_back(ns3::CreateObject<FabricDevice>(port, bridge_.scheduler()));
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

std::unique_ptr<Transport> FabricHelper::make_tcp(QpId qp, const QueuePairSpec& spec,
                                                  TransportContext& context, TransportPort& port) {
  if (!tcp_sockets_) tcp_sockets_ = std::make_shared<TcpSockets>(context.settings);
  auto end = std::make_unique<TcpTransport>(qp, spec, topology_.port(spec.nic).link.rate, context,
                                            port, *tcp_sockets_);
  // The two ends are made one after the other. A reduction tree's member has no first.
  if (qp % 2 != 0 && spec.nic != spec.peer_nic) end->join(*last_tcp_);
  last_tcp_ = end.get();
  return end;
}

RunResult FabricHelper::result() {
  if (!run_->has_ended()) {
    run_->fail(from_ns3(ns3::Simulator::Now()), "ns-3 was stopped before the workloads were done");
  }
  return run_->result();
}

}  // namespace weir::sim
