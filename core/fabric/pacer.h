#pragma once

#include <array>
#include <memory>
#include <queue>
#include <vector>

#include "weir/core/fabric/backend.h"
#include "weir/core/fabric/priority_scheduler.h"
#include "weir/core/ring_queue.h"
#include "weir/core/scenario.h"

namespace weir {

// A queue pair as its NIC sees it.
struct QueuePair {
  enum class Place : uint8_t { idle, ready, parked };

  std::unique_ptr<Transport> transport;
  Rate rate;
  Bytes window;
  Time review = kNever;
  Time last_start;
  Time due;  // by its pace
  Time parked_until;
  uint16_t last_frame_bytes = 0;
  Priority priority = 0;
  Place place = Place::idle;
  PortId nic = kNoPort;
};

// A NIC's rate limiter. It decides which queue pair sends next, and holds each to the pace that the
// host path sets and each class to its cap. Unused time earns no credit.
class Pacer {
 public:
  Pacer(const Scenario& scenario, PortId nic, std::vector<QueuePair>& queue_pairs, HostPath& path);

  void activate(Time now, QpId qp);
  // To be called whenever the host path may have changed a queue pair's pace.
  void follow_pace(Time now, QpId qp);
  // For a queue pair that moves to another NIC.
  void evict(QpId qp);

  bool take_next(Time now, PriorityMask blocked, Packet& packet);
  Time next_work(PriorityMask blocked) const;

 private:
  struct Lane {
    RingQueue<QpId> ready;
    Rate cap;  // 0: none
    Time open_at;
  };
  using Parking = std::pair<Time, QpId>;

  void read_pace(QpId qp, bool just_sent);
  void place(Time free_at, QpId qp);
  void unpark(Time now);
  PriorityMask open_lanes(Time now, PriorityMask blocked) const;
  void send(Time now, QpId qp, Packet& packet);

  PortId nic_;
  PriorityMask ready_ = 0;
  PriorityMask capped_ = 0;
  Rate line_rate_;
  const Framing& framing_;
  std::vector<QueuePair>& queue_pairs_;
  HostPath& path_;
  // An entry whose time is no longer its queue pair's `parked_until` is stale, and skipped.
  std::priority_queue<Parking, std::vector<Parking>, std::greater<>> parked_;
  SchedulingRules rules_;
  PriorityScheduler turns_{rules_};
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
