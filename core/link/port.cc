#include "weir/core/link/port.h"

#include <cmath>

namespace weir {

Port::Port(const PortConfig& config, Scheduler& scheduler)
    : scheduler_(scheduler),
      number_(scheduler.add_port(*this, *this)),
      link_(config.link),
      id_(config.id),
      channel_(scheduler),
      framing_(config.framing),
      flow_control_(make_flow_control(config.flow_control, link_.rate, scheduler, *this)),
      loss_draws_(config.seed, Draw::loss, id_) {
  receive_meter_ = flow_control_->receive_meter();
  if (PortObserver* meter = flow_control_->send_meter()) add_observer(*meter);
  // A frame's time may be rounded down to nothing, and nothing may cross a link in no time.
  if (framing_.tick != Time()) link_.delay = std::max(link_.delay, Time(1));
}

void Port::connect(Port& far) { channel_.connect(far.scheduler_, far.number_, link_.delay); }

void Port::attach(Wire& wire) {
  wire_ = &wire;
  scheduler_.set_receiver(number_, wire);
}

void Port::transmit(Time now, const Packet& packet) {
  const bool is_data = packet.kind == PacketKind::data;
  KnownDuration& known = known_durations_[is_data ? 1 : 0];
  if (known.frame_bytes != packet.frame_bytes) {
    known = {packet.frame_bytes,
             static_cast<uint32_t>(framing_.duration(packet.size(), link_.rate).count())};
  }
  const Time duration(known.picoseconds);
  busy_until_ = now + duration;
  if (is_inspected_ && !inspect(now, packet)) return;
  counters_.busy += duration;
  counters_.data_packets += is_data ? 1 : 0;
  const Time arrival = busy_until_ + link_.delay;
  wire_ == nullptr ? channel_.send(arrival, packet) : wire_->carry(now, arrival, packet, channel_);
}

void Port::add_impairment(const Fault& fault) {
  impairments_.push_back(&fault);
  is_inspected_ = true;
  if (wire_ != nullptr) wire_->impairments_changed();
}

void Port::remove_impairment(const Fault& fault) {
  std::erase(impairments_, &fault);
  is_inspected_ = !impairments_.empty() || !observers_.empty();
  if (wire_ != nullptr) wire_->impairments_changed();
}

void Port::add_observer(PortObserver& observer) {
  observers_.push_back(&observer);
  is_inspected_ = true;
}

bool Port::inspect(Time now, const Packet& packet) {
  for (PortObserver* observer : observers_) observer->sending(now, packet);
  const std::optional<DropReason> reason = find_damage(packet);
  if (reason) drop(packet, *reason);
  return !reason;
}

bool Port::is_down() const {
  return std::ranges::any_of(impairments_,
                             [](const Fault* fault) { return fault->kind == Fault::Kind::down; });
}

std::optional<DropReason> Port::find_damage(const Packet& packet) {
  if (is_down()) return DropReason::link_down;
  for (const Fault* fault : impairments_) {
    if (fault->kind == Fault::Kind::crc_errors) {
      const double intact = std::pow(1 - fault->probability, 8.0 * packet.frame_bytes);
      if (!loss_draws_.chance(intact)) return DropReason::crc_error;
    } else if (fault->frames.value_or(packet.kind) == packet.kind &&
               loss_draws_.chance(fault->probability)) {
      return DropReason::link_loss;
    }
  }
  return std::nullopt;
}

void Port::drop(const Packet& packet, DropReason reason) {
  // A lost flow-control frame is nobody's traffic; it shows in what it failed to prevent.
  if (packet.kind != PacketKind::flow_control) {
    ++counters_.drops_by_priority[packet.priority];
    ++counters_.drops_by_reason[static_cast<size_t>(reason)];
  }
  for (PortObserver* observer : observers_) observer->dropped(packet);
  if (wire_ != nullptr) wire_->dropped(packet, reason);
}

void Port::set_blocked(Time now, PriorityMask blocked) {
  const bool opened = without(paused_, blocked) != 0;
  paused_ = blocked;
  if (opened) serve_soon(now);
}

void Port::ignore_pauses(Time now, PriorityMask priorities) {
  unpausable_ = priorities;
  serve_soon(now);
}

void Port::request_control_frame(Time now) {
  control_frame_wanted_ = true;
  serve_soon(now);
}

}  // namespace weir
