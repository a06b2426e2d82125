#include "weir/lab/testbed/testbed.h"

namespace weir::lab {
namespace {

OvsDevice::Type lane_type(const TestbedOptions& options) {
  if (options.data_path.ovs == OvsPorts::tap) return OvsDevice::Type::tap;
  // A thread that polls would take a core from the guests.
  return options.guests != Guests::none ? OvsDevice::Type::af_xdp : OvsDevice::Type::af_xdp_polling;
}

}  // namespace

Testbed::Testbed(std::filesystem::path folder, FrameContext& context, const TestbedOptions& options)
    : context_(context),
      data_path_(options.data_path),
      ovs_(std::move(folder), switches_),
      trunk_(context.scenario, switches_, data_path_.engine, lane_type(options), context.frames,
             ovs_) {
  const Topology& topology = context.scenario.topology;
  const std::filesystem::path links = ovs_.folder() / "netns";
  std::filesystem::create_directory(links);
  std::optional<AlgorithmObject> algorithms;
  if (context.scenario.policy.acts_on_acks()) algorithms.emplace(context.scenario.policy);
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    os::throw_if_interrupted();
    if (topology.is_host(node)) {
      HostSetup setup{switches_, options.guests, {}, algorithms ? &*algorithms : nullptr};
      if (options.joined.contains(node)) setup.joined = options.joined.at(node);
      hosts_.emplace_back(context, node, setup);
    }
    std::filesystem::create_symlink(
        (topology.is_host(node) ? hosts_.back().network() : switches_).path(),
        links / topology.node(node).name);
  }
}

Testbed::~Testbed() {
  std::vector<std::unique_ptr<FrameSocket>> sockets = std::move(trunk_.sockets());
  for (Host& host : hosts_) {
    for (HostNic& nic : host.nics()) nic.release_sockets(sockets);
  }
  close_together(std::move(sockets));
}

HostNic& Testbed::nic(PortId id) {
  const PortInfo& port = context_.scenario.topology.port(id);
  return hosts_[port.node].nics()[port.index];
}

uint64_t Testbed::lost_on_cables() {
  uint64_t lost = 0;
  for (Host& host : hosts_) {
    for (HostNic& nic : host.nics()) lost += nic.cable().counters().dropped;
  }
  return lost;
}

std::map<std::string, uint64_t> Testbed::counters() {
  std::map<std::string, uint64_t> counters{{"ovs_frames", trunk_.frames_forwarded()}};
  for (const Host& host : hosts_) {
    const Host::Counters own = host.counters();
    counters["ebpf_classified"] += own.classified;
    counters["ebpf_marks_received"] += own.marks_received;
    counters["ebpf_cnps_sent"] += own.cnps_sent;
    counters["ebpf_cnps_received"] += own.cnps_received;
  }
  SocketCounters sockets;
  for (const std::unique_ptr<FrameSocket>& lane : trunk_.sockets()) sockets += lane->counters();
  if (data_path_.engine == EngineIo::af_xdp) {
    counters.insert({{"af_xdp_received", sockets.received},
                     {"af_xdp_sent", sockets.sent},
                     {"af_xdp_dropped", sockets.dropped}});
  } else {
    counters.insert({{"socket_received", sockets.received}, {"socket_dropped", sockets.dropped}});
  }
  return counters;
}

}  // namespace weir::lab
