#include "weir/lab/testbed.h"

#include <fmt/format.h>

namespace weir::lab {

Testbed::Testbed(const Scenario& scenario, const TrafficPlan& plan)
    : folder_("weir-lab-"),
      context_{scenario,
               plan.queue_pairs,
               static_cast<size_t>(scenario.transport.largest_frame().count()),
               PacketCodec(scenario, plan.queue_pairs),
               {}},
      ovs_(folder(), switches_),
      nics_(scenario.topology.port_count()) {
  const Topology& topology = scenario.topology;
  create_bridges(folder(), scenario,
                 static_cast<uint32_t>(context_.largest_frame + Trunk::kOverhead));
  {
    const NetworkNamespace::Visit visit(switches_);
    trunk_.emplace(topology, context_.largest_frame, context_.frames, ovs_);
  }
  std::filesystem::create_directory(folder() / "netns");
  expose("switches", switches_);
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    os::throw_if_interrupted();
    expose(topology.node(host).name, hosts_.emplace_back());
    for (const PortId nic : topology.node(host).ports) {
      nics_[nic] = std::make_unique<HostNic>(context_, nic, hosts_.back(), switches_);
    }
  }
  for (QpId qp = 0; qp < plan.queue_pairs.size(); ++qp) {
    if (!plan.queue_pairs[qp].within_host) nics_[plan.queue_pairs[qp].nic]->add_queue_pair(qp);
  }
}

Testbed::~Testbed() {
  std::vector<os::Fd> sockets;
  sockets.push_back(trunk_->release_socket());
  for (const std::unique_ptr<HostNic>& nic : nics_) {
    if (nic) nic->release_sockets(sockets);
  }
  close_together(std::move(sockets));
}

void Testbed::expose(const std::string& name, const NetworkNamespace& target) const {
  std::filesystem::create_symlink(fmt::format("/proc/{}/fd/{}", ::getpid(), target.fd()),
                                  folder() / "netns" / name);
}

}  // namespace weir::lab
