#include "weir/core/fabric/port.h"

#include "weir/core/fabric/pfc.h"

namespace weir {

Port::Port(PortId id, LinkSpec link, uint64_t seed, Backend& backend)
    : id_(id),
      link_(link),
      wire_(backend.wire(id)),
      alarm_(backend.scheduler(), *this),
      flow_control_(
          std::make_unique<Pfc>(backend.scheduler(), static_cast<Gate&>(*this), link.rate)),
      loss_draws_(seed, Draw::loss, id) {}

void Port::ring(Time now) {
  if (now >= busy_until_) {
    Packet packet;
    if (control_frame_wanted_) {
      control_frame_wanted_ = false;
      transmit(now, flow_control_->take_frame(now));
    } else if (take_next(now, blocked_, packet)) {
      transmit(now, packet);
    }
  }
  // A port with nothing waiting needs no event at the end of its frame.
  const Time work = control_frame_wanted_ ? now : next_work(blocked_);
  alarm_.ring_by(std::max({work, now, busy_until_}));
}

void Port::transmit(Time now, const Packet& packet) {
  busy_until_ = now + time_to_send(packet.wire_size(), link_.rate);
  if (down_ || (lossy_ && loses(packet))) {
    drop(packet, down_ ? DropReason::link_down : DropReason::link_loss);
    return;
  }
  if (packet.kind == PacketKind::data) ++counters_.data_packets;
  wire_.carry(now, busy_until_ + link_.delay, packet);
}

bool Port::loses(const Packet& packet) {
  return loss_draws_.chance(loss_by_kind_[static_cast<size_t>(packet.kind)]);
}

void Port::set_loss(double probability, LostFrames frames) {
  const auto lose = [&](LostFrames named, PacketKind kind) {
    if (frames == named || frames == LostFrames::all) {
      loss_by_kind_[static_cast<size_t>(kind)] = probability;
    }
  };
  lose(LostFrames::data, PacketKind::data);
  lose(LostFrames::ack, PacketKind::ack);
  lose(LostFrames::cnp, PacketKind::cnp);
  lose(LostFrames::pause, PacketKind::flow_control);
  lossy_ = true;
}

void Port::drop(const Packet& packet, DropReason reason) {
  // A lost flow-control frame is nobody's traffic; it shows in what it failed to prevent.
  if (packet.kind != PacketKind::flow_control) {
    ++counters_.drops_by_priority[packet.priority];
    ++counters_.drops_by_reason[static_cast<size_t>(reason)];
  }
  wire_.dropped(packet, reason);
}

void Port::set_blocked(Time now, PriorityMask blocked) {
  const bool opened = without(blocked_, blocked) != 0;
  blocked_ = blocked;
  if (opened) ring_soon(now);
}

void Port::request_control_frame(Time now) {
  control_frame_wanted_ = true;
  ring_soon(now);
}

}  // namespace weir
