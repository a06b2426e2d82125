#pragma once

#include <span>
#include <vector>

#include <algorithm>
#include "weir/core/config/queue_pair.h"
#include "weir/core/framing.h"
#include "weir/core/prefetch.h"
#include "weir/core/topology/topology.h"

namespace weir {

// A GPU that sends through its neighbours' NICs sends no faster than its own NICs could. So each of
// its packets books a turn on the GPU's link before it leaves, whichever NIC it leaves by.
class GpuLinks {
 public:
  GpuLinks(const Topology& topology, const Framing& framing, Bytes largest_frame,
           std::span<const QueuePairSpec> queue_pairs);

  bool limits(QpId qp) const { return !bookings_.empty() && bookings_[qp].link != kNoLink; }
  void prefetch_state(QpId qp) const {
    if (!bookings_.empty()) prefetch(&bookings_[qp]);
  }
  // The queue pair has been given a message. Time before that earns it nothing.
  void offer(Time now, QpId qp) { bookings_[qp].offered_at = now; }
  bool has_booking(QpId qp) const { return bookings_[qp].at != kNever; }
  // For the next packet of a limited queue pair. The booking holds until that has left.
  void book(Time now, QpId qp, Bytes payload);
  Time booked_departure(QpId qp) const {
    const Booking& booking = bookings_[qp];
    return std::max(booking.at, booking.offered_at) + booking.lead;
  }
  // The frame may be longer or shorter than was booked, which later bookings make up for.
  void charge(QpId qp, Bytes frame);

 private:
  static constexpr uint32_t kNoLink = UINT32_MAX;

  // Hosts on different threads write to these, so no two share a cache line.
  struct alignas(64) Link {
    Rate rate;
    Time burst;  // lets a GPU catch up after it has waited for a busy NIC
    Time booked_until{};
    Bytes last_frame{};
    Time last_duration{};
  };
  struct alignas(64) Booking {
    uint32_t link = kNoLink;
    Time lead;  // how much sooner its NIC would be done with a frame than the GPU's link is
    Time offered_at;
    Time at = kNever;
    Time length;
  };

  Time duration_on(Link& link, Bytes frame) const;

  Framing framing_;
  std::vector<Link> links_;
  std::vector<Booking> bookings_;  // by queue pair; empty if none is limited
};

}  // namespace weir
