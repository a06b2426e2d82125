#include "weir/lab/hosts/host_nic.h"

#include <fmt/format.h>
#include <linux/if_ether.h>

#include <algorithm>

#include "weir/core/error.h"
#include "weir/core/transport/transport.h"
#include "weir/lab/net/links.h"

#include "weir/agent/net/htb.h"
#include "weir/core/wire/roce_frame.h"

namespace weir::lab {
namespace {

// The frames that may wait on a cable. In lockstep that is one, and whatever the kernel adds.
constexpr size_t kLockstepBacklog = 8;
constexpr size_t kGuestBacklog = 1024;

// The interface's own. Queue pairs have another, so the kernel's IP stack passes their frames by,
// as it would with an RDMA NIC.
MacAddress kernel_mac_address(PortId nic) {
  MacAddress address = mac_address(nic);
  address[1] = 1;
  return address;
}

}  // namespace

HostNic::HostNic(FrameContext& context, PortId nic, SharedPrograms& shared, const NicSetup& setup)
    : context_(context),
      nic_(nic),
      programs_(shared.programs),
      algorithms_(shared.algorithms),
      slots_(shared.slots),
      carries_guests_(setup.guests != Guests::none) {
  const Topology& topology = context.scenario.topology;
  const std::string name = fmt::format("{} of {}", setup.interface, topology.owner_name(nic));
  const size_t largest = context.largest_frame;
  {
    const NetworkNamespace::Visit visit(setup.switches);
    const std::string outside = fmt::format("cable{}", nic / 2);
    create_veth(outside, {setup.interface, kernel_mac_address(nic), setup.host},
                static_cast<uint32_t>(largest - ETH_HLEN - ETH_FCS_LEN));
    bring_up(outside);
    const SocketPlace place{outside, largest, carries_guests_ ? kGuestBacklog : kLockstepBacklog,
                            "the cable from " + name};
    cable_ = std::make_unique<PacketSocket>(place, PacketSocket::Role::host_cable);
  }
  const NetworkNamespace::Visit visit(setup.host);
  if (carries_guests_) carry_ip(setup.interface, ip_address(topology, nic), kRailPrefixLength);
  interface_index_ = bring_up(setup.interface);
  if (setup.guests == Guests::on_wall_clock) agent::add_htb(interface_index_);
  programs_.attach(interface_index_);
  if (algorithms_) algorithms_->attach(interface_index_);
  const SocketPlace place{setup.interface, largest, kLockstepBacklog, name};
  pause_endpoint_ = std::make_unique<PacketSocket>(place, PacketSocket::Role::pause_endpoint);
  if (!slots_.empty() || carries_guests_)
    roce_endpoint_ = std::make_unique<PacketSocket>(place, PacketSocket::Role::roce_endpoint);
}

FrameHandle HostNic::store_incoming() {
  const FrameHandle handle = context_.frames.acquire();
  std::swap(context_.frames[handle].bytes, incoming_.bytes);
  return handle;
}

// The fabric routes IPv4 and nothing else.
void HostNic::keep_guest() {
  if (!carries_guests_) return;
  FrameBytes& bytes = incoming_.bytes;
  if (bytes.size() < ETH_ZLEN) bytes.resize(ETH_ZLEN);
  std::optional<Packet> packet = context_.codec.decode_guest(bytes);
  if (!packet) return;
  // The host did not ask for it.
  std::ranges::copy(kernel_mac_address(packet->destination), bytes.begin());
  packet->handle = store_incoming();
  context_.guests.emplace_back(nic_, *packet);
}

void HostNic::read_guests(Time now) {
  programs_.set_virtual_time(now);
  for (size_t i = 0; i < kGuestBacklog && cable_->receive({&incoming_, 1}) == 1; ++i) keep_guest();
}

Packet HostNic::take_from_cable() {
  for (size_t tries = 0; tries <= 2 * kGuestBacklog; ++tries) {
    cable_->await(incoming_);
    const MacAddress guests = kernel_mac_address(nic_);
    const bool is_guests =
        std::equal(guests.begin(), guests.end(), incoming_.bytes.begin() + ETH_ALEN);
    std::optional<Packet> packet =
        is_guests ? std::nullopt : context_.codec.decode(incoming_.bytes);
    if (packet && packet->kind != PacketKind::flow_control) {
      packet->handle = store_incoming();
      return *packet;
    }
    keep_guest();
  }
  throw RunError("a queue pair's frame did not reach " + cable_->name());
}

Packet HostNic::take_from_endpoint(const Packet& expected) {
  const bool is_pause = expected.kind == PacketKind::flow_control;
  FrameSocket& endpoint = is_pause ? *pause_endpoint_ : *roce_endpoint_;
  endpoint.await(incoming_);
  const std::optional<Packet> packet = context_.codec.decode(incoming_.bytes);
  if (packet && !is_pause && context_.queue_pairs[packet->qp].is_programs) {
    std::swap(context_.arrived, incoming_.bytes);  // its device looks at the checksums
    return *packet;
  }
  if (!packet || (!is_pause && !has_valid_checksums(incoming_.bytes))) {
    throw RunError(fmt::format("{} saw a damaged or foreign frame of {} bytes", endpoint.name(),
                               incoming_.bytes.size()));
  }
  if (packet->kind == PacketKind::data && context_.reductions.checks(packet->qp)) {
    const RoceFrame frame = *decode_roce(incoming_.bytes);
    context_.reductions.receive(far_qp(packet->qp), frame.psn, frame.payload);
  }
  return *packet;
}

void HostNic::egress(Time now, Packet& packet) {
  programs_.set_virtual_time(now);
  RoceFrame contents;
  if (packet.kind == PacketKind::data && context_.queue_pairs[packet.qp].is_programs) {
    contents = *context_.outgoing;
  } else if (packet.kind == PacketKind::data) {
    contents.payload = context_.reductions.payload_of(far_qp(packet.qp), packet.header<RcHeader>());
  }
  context_.codec.encode(packet, nic_, contents, incoming_.bytes);
  roce_endpoint_->send_one(incoming_.bytes);
  packet = take_from_cable();
}

bool HostNic::ingress(Time now, Packet& packet, bool withholds_cnp, Packet& cnp) {
  programs_.set_virtual_time(now);
  programs_.withhold_cnps(withholds_cnp);
  const uint64_t cnps_before = programs_.cnps_sent();
  const bool is_taken = cable_->try_send(context_.frames[packet.handle].bytes);
  context_.frames.release(packet.handle);
  if (!is_taken) {
    if (packet.qp != kNoQp && packet.kind != PacketKind::flow_control) {
      throw RunError(roce_endpoint_->name() +
                     " is down or has a smaller MTU, and a workload needs it");
    }
    ++frames_refused_;
    return false;
  }
  if (packet.qp == kNoQp) {
    if (context_.guest_listener != nullptr)
      context_.guest_listener->guest_delivered(context_.scenario.topology.port(nic_).node);
    return false;
  }
  // Once the endpoint has the frame, tc ingress has finished with it.
  packet = take_from_endpoint(packet);
  count_congestion(packet);
  if (programs_.cnps_sent() == cnps_before) return false;
  cnp = take_from_cable();
  return true;
}

void HostNic::count_congestion(const Packet& packet) {
  if (packet.kind == PacketKind::data && packet.ecn == Ecn::congested) ++congestion_.marks;
  if (packet.kind != PacketKind::cnp) return;
  const ClassId own = context_.queue_pairs[packet.qp].traffic_class;
  ++(context_.scenario.policy.classes[own].cc == RateControl::dcqcn ? congestion_.cnps_handled
                                                                    : congestion_.cnps_ignored);
}

// An eBPF program can make a CNP only out of a packet, so this one is the port engine's.
Packet HostNic::make_cnp(QpId qp, PortId from, PortId to) {
  Packet cnp = cnp_from(qp, context_.queue_pairs[qp], context_.scenario.policy.cnp_priority);
  cnp.destination = to;
  context_.codec.encode_as_sent(cnp, from, incoming_.bytes);
  cnp.handle = store_incoming();
  return cnp;
}

void HostNic::run_timer(Time now, QpId qp) {
  programs_.set_virtual_time(now);
  programs_.queue_pairs().run_timer(slots_.at(qp));
  if (algorithms_) algorithms_->run_timer(slots_.at(qp));
}

weir_pace HostNic::pace(QpId qp) const {
  const agent::HostPrograms::Slot slot = slots_.at(qp);
  const weir_pace usual = programs_.queue_pairs()[slot].pace;
  return algorithms_ ? weir_sender_pace(&(*algorithms_)[slot], usual) : usual;
}

void HostNic::order(Time now, QpId qp, const weir_pace_order& order) {
  programs_.set_virtual_time(now);
  programs_.queue_pairs().order(slots_.at(qp), order);
}

void HostNic::tune(PortId /*nic*/, const std::optional<DcqcnTuning>& tuning) {
  const Scenario& scenario = context_.scenario;
  programs_.set_policy(as_run_by(scenario.transport.nic, with_tuning(scenario.policy, tuning)));
}

void HostNic::release_sockets(std::vector<std::unique_ptr<FrameSocket>>& into) {
  into.push_back(std::move(cable_));
  into.push_back(std::move(roce_endpoint_));
  into.push_back(std::move(pause_endpoint_));
}

}  // namespace weir::lab
