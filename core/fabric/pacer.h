#pragma once

#include <array>
#include <memory>
#include <queue>
#include <vector>

#include "weir/core/fabric/backend.h"
#include "weir/core/fabric/round_robin.h"
#include "weir/core/policy.h"
#include "weir/core/ring_queue.h"

namespace weir {

// A queue pair as its NIC sees it.
struct QueuePair {
  enum class Place : uint8_t { idle, ready, parked };

  std::unique_ptr<Transport> transport;
  Rate rate;
  Bytes window;
  Time review = kNever;
  Time last_start;
  Bytes last_size;
  Time parked_until;
  Priority priority = 0;
  Place place = Place::idle;
};

// A NIC's rate limiter. It decides which queue pair sends next, and holds each to the pace that the
// host path sets and each class to its cap. Unused time earns no credit.
class Pacer {
 public:
  Pacer(const Policy& policy, Rate line_rate, std::vector<QueuePair>& queue_pairs, HostPath& path);

  void activate(Time now, QpId qp);
  // To be called whenever the host path may have changed a queue pair's pace.
  void follow_pace(Time now, QpId qp);

  bool take_next(Time now, PriorityMask blocked, Packet& packet);
  Time next_work(PriorityMask blocked) const;

 private:
  struct Lane {
    RingQueue<QpId> ready;
    Rate cap;  // 0: none
    Time open_at;
  };
  using Parking = std::pair<Time, QpId>;

  static Time due(const QueuePair& pair);
  void read_pace(QpId qp);
  void place(Time free_at, QpId qp);
  void unpark(Time now);
  PriorityMask open_lanes(Time now, PriorityMask blocked) const;
  Packet send(Time now, QpId qp);

  Rate line_rate_;
  std::vector<QueuePair>& queue_pairs_;
  HostPath& path_;
  PriorityMask ready_ = 0;
  PriorityMask capped_ = 0;
  RoundRobin turns_;
  // An entry whose time is no longer its queue pair's `parked_until` is stale, and skipped.
  std::priority_queue<Parking, std::vector<Parking>, std::greater<>> parked_;
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
