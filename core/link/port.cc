#include "weir/core/link/port.h"

#include <cmath>

#include "weir/core/link/credits.h"
#include "weir/core/link/pfc.h"

namespace weir {

namespace {

const Framing& framing_on(const Scenario& scenario, PortId port) {
  const bool carries_cells = scenario.switching.scheduled && scenario.topology.joins_switches(port);
  return carries_cells ? scenario.switching.scheduled->cell_framing : scenario.transport.framing;
}

}  // namespace

Port::Port(const Scenario& scenario, PortId id, Backend& backend)
    : scheduler_(backend.scheduler()),
      id_(id),
      link_(scenario.topology.port(id).link),
      alarm_(scheduler_, *this),
      framing_(framing_on(scenario, id)),
      wire_(backend.wire(id)),
      loss_draws_(scenario.seed, Draw::loss, id) {
  Gate& gate = *this;
  if (scenario.transport.kind != TransportKind::infiniband) {
    flow_control_ =
        std::make_unique<Pfc>(scheduler_, gate, link_.rate, scenario.policy.pause_scope);
    return;
  }
  auto credits = std::make_unique<Credits>(scenario, id, scheduler_, gate);
  credits_ = credits.get();
  add_observer(*credits);
  flow_control_ = std::move(credits);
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
  if (direct_peer_ == nullptr) {
    wire_.carry(now, busy_until_ + link_.delay, packet);
    return;
  }

  scheduler_.deliver(busy_until_ + link_.delay, *direct_peer_, packet);
}

void Port::add_impairment(const Fault& fault) {
  impairments_.push_back(&fault);
  is_inspected_ = true;
}

void Port::remove_impairment(const Fault& fault) {
  std::erase(impairments_, &fault);
  is_inspected_ = !impairments_.empty() || !observers_.empty();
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
  wire_.dropped(packet, reason);
}

void Port::set_blocked(Time now, PriorityMask blocked) {
  const bool opened = without(paused_, blocked) != 0;
  paused_ = blocked;
  if (opened) ring_soon(now);
}

void Port::ignore_pauses(Time now, PriorityMask priorities) {
  unpausable_ = priorities;
  ring_soon(now);
}

void Port::request_control_frame(Time now) {
  control_frame_wanted_ = true;
  ring_soon(now);
}

}  // namespace weir
