#include "weir/lab/host.h"

#include <fmt/format.h>
#include <linux/if_ether.h>

#include <algorithm>

#include "weir/core/error.h"
#include "weir/lab/net/links.h"
#include "weir/lab/wire/roce_frame.h"

namespace weir::lab {
namespace {

constexpr int kMostForeignFrames = 100;

agent::LoadOptions load_options(const FrameContext& context, PortId nic) {
  return {.line_rate = context.scenario.topology.port(nic).link.rate,
          .queue_pairs = static_cast<uint32_t>(
              std::ranges::count(context.queue_pairs, nic, &QueuePairSpec::nic)),
          .clock = WEIR_CLOCK_VIRTUAL,
          .pacer = WEIR_PACER_EXTERNAL};
}

}  // namespace

HostNic::HostNic(FrameContext& context, PortId nic, const NetworkNamespace& host,
                 const NetworkNamespace& switches)
    : context_(context), nic_(nic), programs_(context.scenario.policy, load_options(context, nic)) {
  const Topology& topology = context.scenario.topology;
  const std::string inside = fmt::format("eth{}", topology.port(nic).index);
  const std::string outside = fmt::format("{}-{}", topology.owner_name(nic), inside);
  const size_t largest = context.largest_frame;
  {
    const NetworkNamespace::Visit visit(switches);
    create_veth(outside, {inside, mac_address(nic), host}, static_cast<uint32_t>(largest));
    cable_.emplace(bring_up(outside), ETH_P_ALL, largest, "the cable of " + outside);
    cable_->bypass_qdisc();
  }
  const NetworkNamespace::Visit visit(host);
  const int interface = bring_up(inside);
  programs_.attach(interface);
  roce_endpoint_.emplace(interface, ETH_P_IP, largest, outside);
  pause_endpoint_.emplace(interface, ETH_P_PAUSE, largest, outside);
}

void HostNic::add_queue_pair(QpId qp) {
  const QueuePairSpec& spec = context_.queue_pairs[qp];
  agent::QueuePairing pairing{ip_address(context_.scenario.topology, spec.peer_nic), qp_number(qp),
                              qp_number(far_qp(qp)), std::nullopt};
  // All RoCE has one UDP port, so any other class is the application's own choice.
  if (context_.scenario.policy.classify(Match{}) != spec.traffic_class) {
    pairing.traffic_class = spec.traffic_class;
  }
  slots_[qp] = programs_.add_queue_pair(pairing);
}

Packet HostNic::decode(const FrameBytes& bytes) const {
  const std::optional<Packet> packet = context_.codec.decode(bytes);
  if (!packet || (packet->kind != PacketKind::flow_control && !has_valid_checksums(bytes))) {
    throw RunError(fmt::format("{} saw a damaged or foreign frame of {} bytes",
                               context_.scenario.topology.owner_name(nic_), bytes.size()));
  }
  return *packet;
}

Packet HostNic::take_from_cable() {
  const FrameHandle handle = context_.frames.acquire();
  FrameBytes& bytes = context_.frames[handle].bytes;
  std::optional<Packet> packet;
  // Whatever else the host's kernel may send is not the fabric's.
  for (int tries = 0; !packet; ++tries) {
    cable_->receive(bytes);
    packet = tries < kMostForeignFrames ? context_.codec.decode(bytes) : decode(bytes);
  }
  packet->handle = handle;
  return *packet;
}

void HostNic::egress(Time now, Packet& packet) {
  programs_.set_virtual_time(now);
  context_.codec.encode(packet, scratch_);
  roce_endpoint_->send(scratch_);
  packet = take_from_cable();
}

bool HostNic::ingress(Time now, Packet& packet, Packet& cnp) {
  programs_.set_virtual_time(now);
  const uint64_t cnps_before = programs_.counters().cnps_sent;
  cable_->send(context_.frames[packet.handle].bytes);
  context_.frames.release(packet.handle);
  // Once the endpoint has the frame, tc ingress has finished with it.
  (packet.kind == PacketKind::flow_control ? pause_endpoint_ : roce_endpoint_)->receive(scratch_);
  packet = decode(scratch_);
  if (programs_.counters().cnps_sent == cnps_before) return false;
  cnp = take_from_cable();
  return true;
}

void HostNic::run_timer(Time now, QpId qp) {
  programs_.set_virtual_time(now);
  programs_.run_timer(slots_.at(qp));
}

void HostNic::order(Time now, QpId qp, const weir_pace_order& order) {
  programs_.set_virtual_time(now);
  programs_.order(slots_.at(qp), order);
}

void HostNic::release_sockets(std::vector<os::Fd>& into) {
  for (auto* socket : {&cable_, &roce_endpoint_, &pause_endpoint_}) {
    into.push_back((*socket)->release());
  }
}

}  // namespace weir::lab
