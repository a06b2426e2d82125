#include "weir/lab/port_engine.h"

#include "weir/core/wire/ip_frame.h"
#include "weir/core/wire/pause_frame.h"

namespace weir::lab {

PortEngine::PortEngine(Testbed& testbed)
    : testbed_(testbed), context_(testbed.context()), trunk_(testbed.trunk()) {
  events_.run_instant_by_instant();  // captures are in order of time, and so is the wall clock
}

Backend PortEngine::backend() {
  return {events_, [this](PortId nic) -> HostPath& { return testbed_.nic(nic); }};
}

void PortEngine::drive(Fabric& fabric) {
  fabric_ = &fabric;
  for (PortId port = 0; port < context_.scenario.topology.port_count(); ++port)
    fabric.port(port).attach(wires_.emplace_back(*this, port));
  telemetry_.emplace(context_.scenario, fabric, static_cast<TrailerStore&>(*this));
}

weir_trailer* PortEngine::trailer_of(const Packet& packet) {
  FrameBytes& bytes = context_.frames[packet.handle].bytes;
  if (packet.qp == kNoQp || !has_telemetry(bytes)) return nullptr;
  return reinterpret_cast<weir_trailer*>(&bytes[bytes.size() - sizeof(weir_trailer)]);
}

void PortEngine::capture_into(const std::filesystem::path& folder) {
  const Topology& topology = context_.scenario.topology;
  std::filesystem::create_directories(folder);
  for (PortId port = 0; port < topology.port_count(); port += 2) {
    captures_.emplace_back(folder / (topology.port_name(port) + ".pcap"));
  }
}

void PortEngine::finish_captures() {
  for (Capture& capture : captures_) capture.finish();
}

void PortEngine::LinkWire::carry(Time now, Time arrival, const Packet& packet, Channel& channel) {
  FrameStore& frames = engine_.context_.frames;
  Packet sent = packet;
  if (packet.kind == PacketKind::flow_control) {
    sent.handle = frames.acquire();
    encode_pause(packet, mac_address(port_), frames[sent.handle].bytes,
                 engine_.context_.scenario.policy.pause_scope);
  } else if (packet.ecn == Ecn::congested) {
    mark_congested(frames[sent.handle].bytes);
  }
  if (!engine_.captures_.empty())
    engine_.captures_[port_ / 2].record(now, frames[sent.handle].bytes);
  if (!engine_.context_.scenario.topology.is_nic(far_port(port_))) {
    engine_.trunk_.submit(sent.handle, far_port(port_));
  }
  channel.send(arrival, sent);
}

void PortEngine::LinkWire::dropped(const Packet& packet, DropReason /*reason*/) {
  // A pause frame has no bytes until it is carried.
  if (packet.kind != PacketKind::flow_control) engine_.context_.frames.release(packet.handle);
}

void PortEngine::LinkWire::arrive(Time now, const Packet& packet) {
  if (engine_.context_.scenario.topology.is_nic(port_)) {
    engine_.arrive_at_host(now, port_, packet);
  } else {
    engine_.arrive_at_switch(now, port_, packet);
  }
}

void PortEngine::arrive_at_switch(Time now, PortId port, const Packet& sent) {
  const PortId egress = trunk_.await(sent.handle);
  const FrameBytes& bytes = context_.frames[sent.handle].bytes;
  std::optional<Packet> packet =
      sent.qp == kNoQp ? context_.codec.decode_guest(bytes) : context_.codec.decode(bytes);
  SwitchPort& ingress = fabric_->switch_port(port);
  if (sent.kind == PacketKind::flow_control) {
    context_.frames.release(sent.handle);
    if (packet && egress == port) ingress.flow_control().receive(now, *packet);
  } else if (packet) {
    packet->handle = sent.handle;
    packet->stamp(now - sent.age(now));
    if (sent.qp == kNoQp && context_.guest_listener != nullptr)
      context_.guest_listener->guest_forwarded(sent, egress);
    ingress.forward(now, *packet, egress == kNoPort ? nullptr : &fabric_->switch_port(egress));
  } else {
    ingress.drop(sent, DropReason::no_route);  // a flow rewrote it into nobody's frame
  }
}

void PortEngine::arrive_at_host(Time now, PortId port, const Packet& packet) {
  if (packet.kind == PacketKind::flow_control || packet.destination == port) {
    fabric_->nic(port).arrive(now, packet);
  } else {
    fabric_->nic(port).drop(packet, DropReason::no_route);  // a flow sent it to the wrong host
  }
}

}  // namespace weir::lab
