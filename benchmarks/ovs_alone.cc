#include "weir/benchmarks/ovs_alone.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "weir/core/wire/roce_frame.h"
#include "weir/lab/net/links.h"
#include "weir/lab/net/packet_socket.h"
#include "weir/lab/ovs/trunk.h"
#include "weir/sdn-controller/drivers/ovs/openflow.h"

namespace weir::bench {
namespace {

using Clock = std::chrono::steady_clock;

double cpu_seconds_of(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (::clock_getcpuclockid(process, &clock) == 0) ::clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

// `turn` moves some frames, and says how many.
OvsSpeed time_turns(const std::function<uint64_t()>& turn, pid_t ovs, Clock::duration duration) {
  const auto run_for = [&](Clock::duration span) {
    uint64_t frames = 0;
    for (const Clock::time_point end = Clock::now() + span; Clock::now() < end; frames += turn())
      os::throw_if_interrupted();
    return static_cast<double>(frames);
  };
  run_for(duration / 2);  // in which OVS fills its caches, and hears the last of the new links
  const double cpu_before = cpu_seconds_of(ovs);
  const Clock::time_point start = Clock::now();
  const double frames = run_for(duration);
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return {frames / seconds, (cpu_seconds_of(ovs) - cpu_before) / seconds};
}

// Keeps a window of frames on its way from each port to the one beside it.
class Flood {
 public:
  Flood(std::vector<std::unique_ptr<lab::FrameSocket>> sockets, size_t window, size_t payload_bytes)
      : sockets_(std::move(sockets)),
        inside_(sockets_.size()),
        last_arrival_(sockets_.size(), Clock::now()),
        window_(window) {
    encode_roce({.opcode = kWriteMiddle, .payload = lab::FrameBytes(payload_bytes)}, frame_);
    batch_.fill({frame_});
  }
  Flood(const Flood&) = delete;
  Flood& operator=(const Flood&) = delete;
  ~Flood() { lab::close_together(std::move(sockets_)); }

  // Returns how many frames came through.
  uint64_t turn() {
    constexpr std::chrono::milliseconds kLostAfter{200};
    const Clock::time_point now = Clock::now();
    uint64_t total = 0;
    for (size_t port = 0; port < sockets_.size(); ++port) {
      const size_t arrived = sockets_[port ^ 1U]->receive(inbox_);
      total += arrived;
      inside_[port] -= std::min(inside_[port], arrived);
      if (now - last_arrival_[port] > kLostAfter) inside_[port] = 0;
      if (arrived > 0 || inside_[port] == 0) last_arrival_[port] = now;
      const size_t room = std::min(window_ - inside_[port], batch_.size());
      if (room > 0) sockets_[port]->send(std::span(batch_).first(room));
      inside_[port] += room;
    }
    return total;
  }

 private:
  std::vector<std::unique_ptr<lab::FrameSocket>> sockets_;
  std::vector<size_t> inside_;
  std::vector<Clock::time_point> last_arrival_;
  size_t window_;
  lab::FrameBytes frame_;
  std::array<lab::OutgoingFrame, lab::FrameSocket::kBatch> batch_;
  std::array<lab::IncomingFrame, lab::FrameSocket::kBatch> inbox_;
};

}  // namespace

OvsSpeed measure_ovs_alone(const std::filesystem::path& folder, lab::OvsDevice::Type type,
                           uint32_t ports, size_t payload_bytes,
                           std::chrono::milliseconds duration) {
  // So that OVS always finds a full batch; but its socket on a veth holds fewer, and loses the
  // rest.
  const size_t window = type == lab::OvsDevice::Type::system ? 16 : 2 * lab::FrameSocket::kBatch;
  const auto largest = static_cast<uint32_t>(payload_bytes + 100);

  const lab::NetworkNamespace home;
  const lab::OvsDaemons ovs(folder, home);
  const lab::NetworkNamespace::Visit visit(home);

  lab::OvsRows rows;
  std::vector<lab::OvsDevice> devices;
  Json members = Json::array();
  std::vector<sdn::FlowRule> rules;
  for (uint32_t port = 0; port < ports + ports % 2; ++port) {
    members.push_back(rows.add_device(
        devices.emplace_back(type, fmt::format("port{}", port), largest, home), port + 1));
    rules.push_back({.match = {.in_port = port + 1}, .output = (port ^ 1U) + 1});
  }
  rows.add_bridge("alone", members);
  rows.commit(ovs);
  sdn::OpenFlow(folder, "alone").change({}, rules);

  std::vector<std::unique_ptr<lab::FrameSocket>> sockets;
  for (const lab::OvsDevice& device : devices) {
    lab::bring_up(device.outer_name);
    sockets.push_back(std::make_unique<lab::PacketSocket>(
        lab::SocketPlace{device.outer_name, largest, window, device.outer_name},
        lab::PacketSocket::Role::trunk_lane));
  }
  Flood flood(std::move(sockets), window, payload_bytes);
  return time_turns([&] { return flood.turn(); }, ovs.switch_pid(), duration);
}

OvsSpeed measure_trunk_alone(const std::filesystem::path& folder, const Scenario& scenario,
                             lab::EngineIo io, std::chrono::milliseconds duration) {
  constexpr lab::FrameHandle kWindow = 512;
  const Topology& topology = scenario.topology;
  const lab::NetworkNamespace home;
  lab::OvsDaemons ovs(folder, home);
  lab::FrameStore frames;
  lab::Trunk trunk(scenario, home, io, lab::OvsDevice::Type::tap, frames, ovs);
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    sdn::OpenFlow(folder, topology.node(node).name)
        .change({}, std::array{sdn::FlowRule{.output = sdn::kOutputToInPort}});
  }
  const std::vector<PortId> ports = topology.switch_ports();
  const lab::FrameBytes payload(static_cast<size_t>(scenario.transport.mtu.count()));
  while (frames.size() < kWindow) {
    const lab::FrameHandle frame = frames.acquire();
    encode_roce({.opcode = kWriteMiddle, .payload = payload}, frames[frame].bytes);
    trunk.submit(frame, ports[frame % ports.size()]);
  }
  const auto turn = [&] {
    for (lab::FrameHandle frame = 0; frame < kWindow; ++frame)
      trunk.submit(frame, trunk.await(frame));
    return kWindow;
  };
  return time_turns(turn, ovs.switch_pid(), duration);
}

}  // namespace weir::bench
