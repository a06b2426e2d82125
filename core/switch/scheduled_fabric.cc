#include "weir/core/switch/scheduled_fabric.h"

namespace weir {

ScheduledFabric::ScheduledFabric(const ScheduledSettings& settings, Time round_trip,
                                 std::deque<Switch>& switches)
    : topology_(switches.front().routing().topology()),
      settings_(settings),
      scheduler_(switches.front().scheduler()),
      timer_(scheduler_, *this),
      round_trip_(round_trip) {
  for (Switch& each : switches) {
    WEIR_ASSERT(&each.scheduler() == &scheduler_);
    each.set_forwarding(*this);
    for (const PortId port : topology_.node(each.node()).ports) {
      if (topology_.joins_switches(port)) each.port(port).add_observer(cell_losses_);
    }
  }
}

ScheduledFabric::Egress::Egress(ScheduledFabric& owner, SwitchPort& out, Priority lane, Bytes most)
    : fabric(owner), port(out), priority(lane), window(most) {
  port.add_observer(*this);
}

void ScheduledFabric::Egress::sending(Time now, const Packet& /*packet*/) {
  fabric.grant(now, *this);
}

void ScheduledFabric::Egress::dropped(const Packet& /*packet*/) {
  fabric.grant(fabric.scheduler_.now(), *this);
}

// So marking, thresholds and telemetry see a port's whole backlog, wherever it waits.
void ScheduledFabric::Egress::add_waiting(Time now, Bytes change) {
  if (elsewhere == 0_B) waiting_since = now;
  elsewhere += change;
  EgressQueue& queue = port.queue(priority);
  queue.add_waiting_elsewhere(change);
  queue.excuse(std::min(queue.excused(), elsewhere));
}

// Cells carry a little less than frames do, so even a lone flow builds a backlog while its port has
// time to spare. Marks for that would cut it far below what the fabric carries; PFC slows it by
// just enough. A lossy class has only the marks, and keeps them.
void ScheduledFabric::Egress::excuse_idle_time(Time now, Bytes frame) {
  if (!port.owner().pauses(priority)) return;
  excusable =
      std::min(window, excusable + fabric.settings_.cell_framing.header * fabric.cells_in(frame));
  EgressQueue& queue = port.queue(priority);
  const Time idle = now - std::max(port.busy_until(), waiting_since);
  if (!queue.empty() || idle <= Time()) return;
  const Bytes lost = std::min(excusable, bytes_sent_in(idle, port.link().rate));
  excusable -= lost;
  queue.excuse(std::min(queue.excused() + lost, elsewhere));
}

uint32_t ScheduledFabric::cells_in(Bytes frame) const {
  return static_cast<uint32_t>((frame + settings_.cell - 1_B).count() / settings_.cell.count());
}

void ScheduledFabric::CellLosses::dropped(const Packet& cell) {
  auto message = cell.header<Message>();
  message.kind = Message::Kind::lost_cell;
  fabric.post(fabric.scheduler_.now(), message);
}

void ScheduledFabric::forward(Time now, const Packet& packet, SwitchPort& ingress) {
  if (!topology_.joins_switches(ingress.id())) {
    take_in(now, packet, ingress);
  } else if (ingress.owner().node() == topology_.neighbour(packet.destination)) {
    reassemble(now, packet.header<Message>());
  } else {
    spray(now, ingress.owner(), packet);
  }
}

void ScheduledFabric::take_in(Time now, const Packet& packet, SwitchPort& ingress) {
  const std::optional<uint32_t> id = voq_for(ingress.owner(), packet);
  if (!id) return ingress.drop(packet, DropReason::no_route);
  Voq& voq = voqs_[*id];
  Egress& egress = *voq.egress;
  if (egress.port.discards(packet.priority)) return egress.port.drop(packet, DropReason::watchdog);
  if (!ingress.admit(now, packet, egress.port)) return;
  voq.waiting.push({packet, &ingress, now});
  egress.add_waiting(now, packet.size());
  post(now + voq.delay, {Message::Kind::request, *id, packet.frame_bytes});
  dispatch(now, *id);
}

std::optional<uint32_t> ScheduledFabric::voq_for(Switch& source, const Packet& packet) {
  Routing& routing = source.routing();
  if (routing.next_hops(source.node(), packet.destination).empty()) return std::nullopt;
  const uint64_t lane = uint64_t{packet.destination} * kPriorities + packet.priority;
  const auto [entry, is_new] =
      voq_ids_.try_emplace(lane << 32U | source.node(), static_cast<uint32_t>(voqs_.size()));
  if (!is_new) return entry->second;

  Time delay;
  for (NodeId at = source.node(); at != topology_.neighbour(packet.destination);) {
    const PortId hop = routing.next_hop(at, packet.destination, 0);
    delay += topology_.port(hop).link.delay;
    at = topology_.neighbour(hop);
  }
  SwitchPort& out = source.port(far_port(packet.destination));
  const Bytes window = bytes_sent_in(round_trip_, out.link().rate) + settings_.credit;
  Egress& egress = egresses_.try_emplace(lane, *this, out, packet.priority, window).first->second;
  voqs_.push_back({&egress, &source, delay, settings_.credit});
  return entry->second;
}

void ScheduledFabric::post(Time at, const Message& message) {
  posted_.push({at, messages_posted_++, message});
  timer_.expire_by(at);
}

void ScheduledFabric::on_timer(Time now) {
  while (!posted_.empty() && posted_.top().at <= now) {
    const Message message = posted_.top().message;
    posted_.pop();
    receive(now, message);
  }
  if (!posted_.empty()) timer_.expire_by(posted_.top().at);
}

void ScheduledFabric::receive(Time now, const Message& message) {
  Voq& voq = voqs_[message.voq];
  if (message.kind == Message::Kind::request) {
    if (voq.asked == 0_B) voq.egress->asking.push(message.voq);
    voq.asked += Bytes(message.value);
    grant(now, *voq.egress);
  } else if (message.kind == Message::Kind::grant) {
    voq.balance += Bytes(message.value);
    dispatch(now, message.voq);
  } else {
    reassemble(now, message);
  }
}

void ScheduledFabric::grant(Time now, Egress& egress) {
  const Bytes queued = egress.port.queue(egress.priority).depth() - egress.elsewhere;
  while (!egress.asking.empty() && egress.granted + queued < egress.window) {
    const uint32_t id = egress.asking.pop();
    Voq& voq = voqs_[id];
    const Bytes credit = std::min(voq.asked, settings_.credit);
    voq.asked -= credit;
    egress.granted += credit;
    if (voq.asked > 0_B) egress.asking.push(id);
    post(now + voq.delay, {Message::Kind::grant, id, static_cast<uint32_t>(credit.count())});
  }
}

void ScheduledFabric::dispatch(Time now, uint32_t id) {
  Voq& voq = voqs_[id];
  Egress& egress = *voq.egress;
  while (!voq.waiting.empty() && voq.waiting.front().packet.size() <= voq.balance) {
    const auto [packet, ingress, since] = voq.waiting.pop();
    voq.balance -= packet.size();
    egress.add_waiting(now, 0_B - packet.size());

    const bool is_local = voq.source == &egress.port.owner();
    const Message message{Message::Kind::cell, id, voq.first_crossing + voq.crossing.size()};
    voq.crossing.push({packet, ingress, now - since, is_local ? 1 : cells_in(packet.size())});
    if (is_local) {
      reassemble(now, message);
      continue;
    }
    Packet cell = packet;
    cell.ecn = Ecn::not_capable;
    cell.set_header(message);
    for (Bytes left = packet.size(); left > 0_B; left -= settings_.cell) {
      cell.set_size(std::min(left, settings_.cell) + settings_.cell_framing.header);
      spray(now, *voq.source, cell);
    }
  }
}

void ScheduledFabric::spray(Time now, Switch& at, const Packet& cell) {
  const NodeId target = topology_.neighbour(cell.destination);
  const std::span<const PortId> hops = at.routing().hops_towards(at.node(), target);
  if (hops.empty()) {
    // Any of its links to other switches has the observer that must hear of this.
    const auto trunk = std::ranges::find_if(topology_.node(at.node()).ports, [&](PortId port) {
      return topology_.joins_switches(port);
    });
    return at.port(*trunk).drop(cell, DropReason::no_route);
  }
  // Short cells have their own turn, or in packets of one length they would all take the same link.
  const bool is_short = cell.size() < settings_.cell + settings_.cell_framing.header;
  const uint32_t turn =
      cells_sprayed_[(uint64_t{at.node()} << 32U | target) * 2 + (is_short ? 1 : 0)]++;
  at.port(hops[(turn + at.node() + target) % hops.size()]).push(now, cell, cell.priority, nullptr);
}

void ScheduledFabric::reassemble(Time now, const Message& cell) {
  Voq& voq = voqs_[cell.voq];
  Egress& egress = *voq.egress;
  Crossing& own = voq.crossing[cell.value - voq.first_crossing];
  --own.cells_to_come;
  own.is_damaged |= cell.kind == Message::Kind::lost_cell;
  while (!voq.crossing.empty() && voq.crossing.front().cells_to_come == 0) {
    const Crossing done = voq.crossing.pop();
    ++voq.first_crossing;
    egress.granted -= done.packet.size();
    if (!done.is_damaged && !egress.port.discards(egress.priority)) {
      egress.excuse_idle_time(now, done.packet.size());
      egress.port.push(now, done.packet, egress.priority, done.ingress, done.waited);
      continue;
    }
    done.ingress->release(now, done.packet);
    if (!done.is_damaged) egress.port.drop(done.packet, DropReason::watchdog);
    grant(now, egress);
  }
}

}  // namespace weir
