#include "weir/ns3-scenarios/helper/fabric_helper.h"

#include <fmt/format.h>
#include <ns3/names.h>
#include <ns3/simulator.h>
#include <ns3/traffic-control-helper.h>
#include <ns3/traffic-control-layer.h>

#include <utility>

#include "weir/core/error.h"
#include "weir/core/topology/addresses.h"
#include "weir/ns3-scenarios/helper/internet_stack.h"
#include "weir/ns3-scenarios/model/capture.h"
#include "weir/ns3-scenarios/model/fabric_switch.h"
#include "weir/ns3-scenarios/model/nic_device.h"
#include "weir/ns3-scenarios/model/switch_device.h"
#include "weir/ns3-scenarios/model/workload_application.h"
#include "weir/ns3-scenarios/tcp/tcp_transports.h"

namespace weir::sim {
namespace {

template <class Scheme>
ns3::Ptr<Scheme> make_scheme(const ns3::ObjectFactory& factory) {
  if (!factory.IsTypeIdSet() || !factory.GetTypeId().IsChildOf(Scheme::GetTypeId()) ||
      !factory.GetTypeId().HasConstructor()) {
    throw InputError(
        fmt::format("the factory makes no {0}; give it a TypeId that has AddConstructor, and {0} "
                    "as its parent",
                    Scheme::GetTypeId().GetName()));
  }
  return factory.Create<Scheme>();
}

}  // namespace

FabricHelper::FabricHelper(const Scenario& scenario, Mode mode, ProgressListener on_progress)
    : context_(scenario),
      topology_(scenario.topology),
      plan_(scenario),
      hosts_(scenario, plan_.queue_pairs),
      control_(scenario) {
  if (scenario.is_fast)
    throw InputError("ns-3 runs every packet; leave out `fast`, or use `weir sim --fast`");
  // The first event, so that workloads which start together do so in the scenario's order, as under
  // the native engine. ns-3 would take them in the order of their nodes.
  ns3::Simulator::ScheduleNow([this] {
    for (uint32_t i = 0; i < workloads_.GetN(); ++i) workloads_.Get(i)->Initialize();
  });
  create_nodes();
  if (scenario.transport.kind == TransportKind::tcp)
    tcp_ = std::make_unique<TcpTransports>(context_, plan_, devices_);
  run_.emplace(
      scenario, plan_,
      Backend{context_.engine, [this](PortId /*nic*/) -> HostPath& { return hosts_; }, tcp_.get()},
      control_);
  hosts_.watch(run_->fabric());
  hosts_.set_guest_sink(*this);
  context_.on_first_guest = [this](Time now) { run_->expect_guests(now); };
  serve_ports(mode);
  if (tcp_) {
    install_ipv4_once();
    tcp_->attach_to_stacks();
  }
  add_workloads();
  if (scenario.workloads.empty()) keep_open();
  run_->start(std::move(on_progress));
}

FabricHelper::~FabricHelper() = default;

void FabricHelper::create_nodes() {
  nodes_.Create(topology_.node_count());
  // ns-3 would keep the names, and through them the nodes, for the next simulation.
  ns3::Simulator::ScheduleDestroy(&ns3::Names::Clear);
  const ns3::Ptr<ns3::Object> root;
  for (NodeId node = 0; node < nodes_.GetN(); ++node) {
    const std::string& name = topology_.node(node).name;
    if (!ns3::Names::Find<ns3::Object>(root, name)) ns3::Names::Add(root, name, nodes_.Get(node));
  }
  for (PortId port = 0; port < topology_.port_count(); ++port) {
    if (topology_.is_nic(port)) {
      devices_.emplace_back(ns3::CreateObject<NicDevice>(port, context_));
    } else {
      devices_.emplace_back(ns3::CreateObject<SwitchDevice>(port, context_));
    }
    nodes_.Get(topology_.port(port).node)->AddDevice(devices_.back());
  }
  for (PortId port = 0; port < topology_.port_count(); port += 2) {
    FabricDevice& near = *devices_[port];
    FabricDevice& far = *devices_[far_port(port)];
    const auto channel = ns3::CreateObject<FabricChannel>(topology_.port(port).link, near, far);
    near.Attach(channel, far);
    far.Attach(channel, near);
  }
}

void FabricHelper::serve_ports(Mode mode) {
  Fabric& fabric = run_->fabric();
  for (NodeId id = 0; id < nodes_.GetN(); ++id) {
    const ns3::Ptr<ns3::Node> node = nodes_.Get(id);
    context_.engine.set_context(fabric.scheduler_of(id), node->GetId());
    if (!topology_.is_host(id))
      node->AggregateObject(ns3::CreateObject<FabricSwitch>(context_.scenario, fabric, id));
  }
  for (PortId port = 0; port < devices_.size(); ++port) {
    devices_[port]->Serve(fabric.port(port));
    if (mode == Mode::observed) devices_[port]->EnableFrameTraces();
  }
}

void FabricHelper::add_workloads() {
  for (size_t i = 0; i < plan_.workloads.size(); ++i) {
    Job& job = run_->jobs()[i];
    if (job.spec().after) continue;
    const WorkloadGraph& graph = plan_.workloads[i].graph;
    const auto application = ns3::CreateObject<WorkloadApplication>(job);
    application->SetStartTime(to_ns3(job.spec().start));
    nodes_.Get(graph.connections().empty() ? 0 : topology_.host_of(graph.rank_of(0)))
        ->AddApplication(application);
    workloads_.Add(application);
  }
}

ns3::NodeContainer FabricHelper::hosts() const {
  ns3::NodeContainer found;
  for (NodeId node = 0; node < topology_.host_count(); ++node) found.Add(nodes_.Get(node));
  return found;
}

ns3::NodeContainer FabricHelper::switches() const {
  ns3::NodeContainer found;
  for (NodeId node = topology_.host_count(); node < nodes_.GetN(); ++node)
    found.Add(nodes_.Get(node));
  return found;
}

ns3::NetDeviceContainer FabricHelper::nics() const {
  ns3::NetDeviceContainer found;
  for (NodeId host = 0; host < topology_.host_count(); ++host) {
    for (const PortId nic : topology_.node(host).ports) found.Add(devices_[nic]);
  }
  return found;
}

void FabricHelper::install_ipv4_once() {
  if (std::exchange(has_ipv4_, true)) return;
  for (NodeId host = 0; host < topology_.host_count(); ++host)
    install_ipv4(topology_, host, nodes_.Get(host));
}

void FabricHelper::install_internet_stack() {
  refuse_infiniband(context_.scenario);
  install_ipv4_once();
  ns3::TrafficControlHelper discs = ns3::TrafficControlHelper::Default(kPriorities);
  for (const ns3::Ptr<FabricDevice>& each : devices_) {
    if (topology_.is_nic(each->port_id()) &&
        !each->GetNode()->GetObject<ns3::TrafficControlLayer>()->GetRootQueueDiscOnDevice(each))
      discs.Install(each);
  }
}

ns3::Ipv4Address FabricHelper::address_of(const std::string& host, uint32_t nic) const {
  const std::optional<NodeId> node = topology_.find_node(host);
  if (!node || !topology_.is_host(*node) || nic >= topology_.node(*node).ports.size()) {
    throw InputError(fmt::format(
        "the fabric has no host '{}' with a NIC {}; name a host, and count its NICs from 0", host,
        nic));
  }
  return ns3::Ipv4Address(ip_address(topology_, topology_.node(*node).ports[nic]));
}

void FabricHelper::set_marking(const ns3::ObjectFactory& factory) {
  for (const PortId port : topology_.switch_ports())
    ns3::DynamicCast<SwitchDevice>(devices_[port])->SetMarking(make_scheme<MarkingScheme>(factory));
}

void FabricHelper::set_load_balancer(const ns3::ObjectFactory& factory) {
  for (NodeId node = topology_.host_count(); node < nodes_.GetN(); ++node) {
    nodes_.Get(node)->GetObject<FabricSwitch>()->SetLoadBalancer(
        make_scheme<LoadBalancingScheme>(factory));
  }
}

void FabricHelper::arrive(Time /*now*/, const Packet& packet) {
  static_cast<NicDevice&>(*devices_[packet.destination]).hand_up(packet);
}

void FabricHelper::EnablePcapInternal(std::string prefix, ns3::Ptr<ns3::NetDevice> device,
                                      bool /*promiscuous*/, bool is_whole_name) {
  // EnablePcapAll offers every device of the simulation.
  const auto own = ns3::DynamicCast<FabricDevice>(device);
  if (!own || own->port_id() >= devices_.size() || devices_[own->port_id()] != own) return;
  if (!capture_) capture_ = std::make_unique<Capture>(context_, plan_, run_->fabric(), hosts_);
  capture_->add(*own,
                is_whole_name ? prefix : ns3::PcapHelper().GetFilenameFromDevice(prefix, device));
}

void FabricHelper::keep_open() {
  is_open_ = true;
  run_->keep_open();
}

RunResult FabricHelper::result() {
  if (!run_->has_ended()) {
    const Time now = context_.engine.now();
    is_open_ ? run_->end(now) : run_->fail(now, "ns-3 was stopped before the workloads were done");
  }
  return run_->result();
}

}  // namespace weir::sim
