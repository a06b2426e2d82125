#include "weir/core/fluid/fluid_marks.h"

#include <algorithm>
#include <cmath>

#include "weir/core/nic/nic.h"

namespace weir {

FluidMarks::FluidMarks(const FabricConfig& config, uint64_t seed, const WireSizes& sizes)
    : nic_(config.transport.nic), sizes_(sizes), draws_(seed, Draw::fluid_marking, 0) {
  intervals_.fill(kNever);
  for (const TrafficClass& each : config.policy.classes) {
    if (each.sends_cnps())
      intervals_[each.priority] = std::max(each.dcqcn.cnp_interval, nic_.least_cnp_interval);
  }
}

std::span<const FluidMarks::Cnp> FluidMarks::answer(Time now, FluidLane& lane) {
  cnps_.clear();
  if (intervals_[lane.priority] == kNever) {
    // No sender listens.
  } else if (nic_.defers_cnps || nic_.cnp_limit == CnpLimit::address) {
    draw(now, lane, lane.marked, nullptr);
  } else if (nic_.cnp_limit == CnpLimit::port) {
    draw(now, lane, lane.marked, &lane.quiet_until);
  } else {
    for (const MarkedFluid& each : lane.marked)
      draw(now, lane, {&each, 1}, &each.flow->quiet_until);
  }
  lane.marked.clear();
  return cnps_;
}

void FluidMarks::draw(Time now, const FluidLane& lane, std::span<const MarkedFluid> marked,
                      Time* quiet_until) {
  Time at = quiet_until == nullptr ? lane.output_from : std::max(lane.output_from, *quiet_until);
  if (at >= lane.output_to) return;
  double total = 0;
  for (const MarkedFluid& each : marked) total += each.fluid;
  const double frame_time = sizes_.frame() / lane.rate;
  double gap = picoseconds(lane.output_to - lane.output_from) * sizes_.frame() / total;
  // From any moment, the next packet of a full link is half a frame away.
  if (quiet_until != nullptr) gap = std::max(gap - frame_time / 2, frame_time / 2);
  while (true) {
    const double wait = -std::log(1 - draws_.uniform()) * gap;
    if (wait >= picoseconds(lane.output_to - at)) return;
    at += whole_picoseconds(wait);
    const MarkedFluid* chosen = marked.data();
    for (double left = draws_.uniform() * total;
         (left -= chosen->fluid) > 0 && chosen != &marked.back();)
      ++chosen;
    const FluidRoute& route = *chosen->flow->route;
    auto& receiver = static_cast<Nic&>(*route.back->lanes.front()->link->ports.front());
    // The NIC goes by the lane's time. With each route's delay added, flows from far away would
    // take every turn. And a NIC that defers sets a timer, which cannot be in the past.
    if (!receiver.answer_mark(nic_.defers_cnps ? now : at, far_qp(chosen->flow->qp))) continue;
    cnps_.push_back({chosen->flow, at + route.latency(sizes_.frame())});
    if (quiet_until != nullptr) *quiet_until = at += intervals_[lane.priority];
  }
}

}  // namespace weir
