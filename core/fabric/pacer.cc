#include "weir/core/fabric/pacer.h"

#include <algorithm>

namespace weir {

Pacer::Pacer(const Policy& policy, Rate line_rate, std::vector<QueuePair>& queue_pairs,
             HostPath& path)
    : line_rate_(line_rate), queue_pairs_(queue_pairs), path_(path) {
  for (const TrafficClass& traffic_class : policy.classes) {
    if (!traffic_class.max_rate) continue;
    lanes_[traffic_class.priority].cap = *traffic_class.max_rate;
    capped_ |= mask_of(traffic_class.priority);
  }
}

Time Pacer::due(const QueuePair& pair) {
  return pair.last_start + time_to_send(pair.last_size, pair.rate);
}

void Pacer::read_pace(QpId qp) {
  const weir_pace pace = path_.pace(qp);
  QueuePair& pair = queue_pairs_[qp];
  pair.rate = Rate(static_cast<int64_t>(pace.rate_bps));
  pair.window = Bytes(static_cast<int64_t>(pace.window_bytes));
  pair.review =
      pace.review_ns == WEIR_NEVER_NS ? kNever : 1_ns * static_cast<int64_t>(pace.review_ns);
}

void Pacer::activate(Time now, QpId qp) {
  const QueuePair& pair = queue_pairs_[qp];
  if (pair.place != QueuePair::Place::idle) return;
  read_pace(qp);
  if (pair.transport->can_send(pair.window)) place(now, qp);
}

void Pacer::follow_pace(Time now, QpId qp) {
  const QueuePair& pair = queue_pairs_[qp];
  if (pair.place == QueuePair::Place::idle) return;
  read_pace(qp);
  // A pace that slowed is noticed when the queue pair's turn comes.
  if (pair.place == QueuePair::Place::parked &&
      std::min(due(pair), pair.review) < pair.parked_until) {
    place(now, qp);
  }
}

void Pacer::place(Time free_at, QpId qp) {
  QueuePair& pair = queue_pairs_[qp];
  const Time send_at = due(pair);
  if (send_at <= free_at) {
    pair.place = QueuePair::Place::ready;
    lanes_[pair.priority].ready.push(qp);
    ready_ |= mask_of(pair.priority);
  } else {
    pair.place = QueuePair::Place::parked;
    pair.parked_until = std::min(send_at, pair.review);
    parked_.emplace(pair.parked_until, qp);
  }
}

void Pacer::unpark(Time now) {
  while (!parked_.empty() && parked_.top().first <= now) {
    const auto [until, qp] = parked_.top();
    parked_.pop();
    const QueuePair& pair = queue_pairs_[qp];
    if (pair.place != QueuePair::Place::parked || pair.parked_until != until) continue;
    if (pair.review <= now) {
      path_.run_timer(now, qp);
      read_pace(qp);
    }
    place(now, qp);
  }
}

PriorityMask Pacer::open_lanes(Time now, PriorityMask blocked) const {
  PriorityMask open = without(ready_, blocked);
  if ((open & capped_) == 0) return open;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if (lanes_[priority].open_at > now) open = without(open, mask_of(priority));
  }
  return open;
}

bool Pacer::take_next(Time now, PriorityMask blocked, Packet& packet) {
  unpark(now);
  while (const PriorityMask open = open_lanes(now, blocked)) {
    const Priority priority = turns_.pick(open);
    const QpId qp = lanes_[priority].ready.pop();
    if (lanes_[priority].ready.empty()) ready_ = without(ready_, mask_of(priority));
    QueuePair& pair = queue_pairs_[qp];
    pair.place = QueuePair::Place::idle;
    if (!pair.transport->can_send(pair.window)) continue;
    if (due(pair) > now) {
      place(now, qp);
      continue;
    }
    packet = send(now, qp);
    return true;
  }
  return false;
}

Packet Pacer::send(Time now, QpId qp) {
  QueuePair& pair = queue_pairs_[qp];
  Packet packet = pair.transport->next_packet(now, pair.window);
  path_.egress(now, packet);
  read_pace(qp);
  pair.last_start = now;
  pair.last_size = packet.wire_size();
  Lane& lane = lanes_[pair.priority];
  if (lane.cap != Rate()) lane.open_at = now + time_to_send(pair.last_size, lane.cap);
  if (pair.transport->can_send(pair.window)) {
    place(now + time_to_send(pair.last_size, line_rate_), qp);
  }
  return packet;
}

Time Pacer::next_work(PriorityMask blocked) const {
  const PriorityMask waiting = without(ready_, blocked);
  if (without(waiting, capped_) != 0) return {};
  Time earliest = parked_.empty() ? kNever : parked_.top().first;
  for (Priority priority = 0; (waiting >> priority) != 0; ++priority) {
    if ((waiting & mask_of(priority)) != 0) earliest = std::min(earliest, lanes_[priority].open_at);
  }
  return earliest;
}

}  // namespace weir
