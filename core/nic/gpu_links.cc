#include "weir/core/nic/gpu_links.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace weir {

GpuLinks::GpuLinks(const Topology& topology, const Framing& framing, Bytes largest_frame,
                   std::span<const QueuePairSpec> queue_pairs)
    : framing_(framing) {
  constexpr int64_t kFramesInBurst = 4;
  std::unordered_map<RankId, uint32_t> link_of;
  for (const QueuePairSpec& spec : queue_pairs) {
    const std::span<const PortId> own = topology.nics_of(spec.rank);
    if (spec.within_host || std::ranges::count(own, spec.nic) != 0 ||
        !link_of.try_emplace(spec.rank, static_cast<uint32_t>(links_.size())).second)
      continue;
    Rate rate;
    for (const PortId nic : own) rate += topology.port(nic).link.rate;
    links_.push_back({rate, framing_.duration(largest_frame, rate) * kFramesInBurst});
  }
  if (links_.empty()) return;
  bookings_.resize(queue_pairs.size());
  for (QpId qp = 0; qp < queue_pairs.size(); ++qp) {
    const auto found = link_of.find(queue_pairs[qp].rank);
    if (found == link_of.end()) continue;
    const auto frame_time = [&](Rate rate) { return framing_.duration(largest_frame, rate); };
    bookings_[qp].link = found->second;
    bookings_[qp].lead =
        std::max(Time(), frame_time(links_[found->second].rate) -
                             frame_time(topology.port(queue_pairs[qp].nic).link.rate));
  }
}

Time GpuLinks::duration_on(Link& link, Bytes frame) const {
  if (std::exchange(link.last_frame, frame) != frame)
    link.last_duration = framing_.duration(frame, link.rate);
  return link.last_duration;
}

void GpuLinks::book(Time now, QpId qp, Bytes payload) {
  Booking& booking = bookings_[qp];
  Link& link = links_[booking.link];
  booking.at = std::max({link.booked_until, booking.offered_at, now - booking.lead - link.burst});
  booking.length = duration_on(link, framing_.data_frame(payload, false));
  link.booked_until = booking.at + booking.length;
}

void GpuLinks::charge(QpId qp, Bytes frame) {
  Booking& booking = bookings_[qp];
  Link& link = links_[booking.link];
  link.booked_until += duration_on(link, frame) - booking.length;
  booking.at = kNever;
}

}  // namespace weir
