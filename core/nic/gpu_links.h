#pragma once

#include <span>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/framing.h"
#include "weir/core/topology/topology.h"

namespace weir {

// A GPU that sends through its neighbours' NICs sends no faster than its own NICs could. So each of
// its packets books a turn on the GPU's link before it leaves, whichever NIC it leaves by.
class GpuLinks {
 public:
  GpuLinks(const Topology& topology, const Framing& framing, Bytes largest_frame,
           std::span<const QueuePairSpec> queue_pairs);

  bool limits(QpId qp) const { return !bookings_.empty() && bookings_[qp].link != kNoLink; }
  // The queue pair has been given a message. Time before that earns it nothing.
  void offer(Time now, QpId qp) { bookings_[qp].offered_at = now; }
  // When the next packet of a limited queue pair may leave. The booking holds until it has.
  Time book(Time now, QpId qp);
  void charge(Time now, QpId qp, Bytes frame);

 private:
  static constexpr uint32_t kNoLink = UINT32_MAX;

  // Hosts on different threads write to these, so no two share a cache line.
  struct alignas(64) Link {
    Rate rate;
    Time burst;  // lets a GPU catch up after it has waited for a busy NIC
    // Bookings give the queue pairs their turns. A frame's size is not known until it is made, so
    // they go by the last one's, and it is `sent_until` that holds the rate.
    Time booked_until{};
    Time last_frame{};
    Time sent_until{};
  };
  struct alignas(64) Booking {
    uint32_t link = kNoLink;
    Time lead;  // how much sooner its NIC would be done with a frame than the GPU's link is
    Time offered_at;
    Time at = kNever;
    Time length;
  };

  Time earliest_start(Time now, const Booking& booking) const;

  Framing framing_;
  std::vector<Link> links_;
  std::vector<Booking> bookings_;  // by queue pair; empty if none is limited
};

}  // namespace weir
