#pragma once

#include <array>
#include <queue>
#include <vector>

#include "weir/core/fabric/backend.h"
#include "weir/core/fabric/priority_scheduler.h"
#include "weir/core/fabric/queue_pair.h"
#include "weir/core/ring_queue.h"
#include "weir/core/scenario.h"

namespace weir {

// A NIC's rate limiter. It decides which queue pair sends next, and holds each to the pace that the
// host path sets and each class to its cap. Unused time earns no credit.
class Pacer {
 public:
  Pacer(const Scenario& scenario, PortId nic, QueuePairTable& queue_pairs, HostPath& path);

  void activate(Time now, QpId qp);
  // To be called whenever the host path may have changed a queue pair's pace.
  void follow_pace(Time now, QpId qp);
  void prefetch_state(QpId qp, bool sending_side) const {
    queue_pairs_.prefetch_state(qp, sending_side);
    path_.prefetch_state(qp);
  }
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
  void place(Time now, QpId qp);
  void unpark(Time now);
  PriorityMask open_lanes(Time now, PriorityMask blocked) const;
  void send(Time now, QpId qp, Packet& packet);

  PortId nic_;
  PriorityMask ready_ = 0;
  PriorityMask capped_ = 0;
  PriorityMask keeps_gaps_ = 0;
  Rate line_rate_;
  const Framing& framing_;
  QueuePairTable& queue_pairs_;
  HostPath& path_;
  // An entry whose time is no longer its queue pair's `parked_until` is stale, and skipped.
  std::priority_queue<Parking, std::vector<Parking>, std::greater<>> parked_;
  SchedulingRules rules_;
  PriorityScheduler turns_{rules_};
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
