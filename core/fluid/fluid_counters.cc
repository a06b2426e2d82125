#include "weir/core/fluid/fluid_counters.h"

#include <cmath>
#include <utility>

namespace weir {
namespace {

// Ports lie far apart in memory, so they hear of no smaller change to a wait or a backlog.
constexpr double kLeastChangeShown = 0.03;

}  // namespace

void FluidCounters::flush() {
  for (FluidLane* lane : uncounted_) {
    lane->has_uncounted = false;
    count_carried(*lane);
  }
  uncounted_.clear();
}

void FluidCounters::change_wait(FluidLane& lane, Time waited) const {
  if (std::abs(lane.uncounted_wait.over(waited) - 1) < kLeastChangeShown) return;
  count_carried(lane);
  lane.uncounted_wait = waited;
}

void FluidCounters::count_carried(FluidLane& lane) const {
  const double fluid = std::exchange(lane.uncounted, 0);
  const FluidLink& link = *lane.link;
  const double on_each = fluid / link.width;
  const auto packets = static_cast<uint64_t>(lane.packets_owed += on_each / sizes_.frame());
  lane.packets_owed -= static_cast<double>(packets);
  for (Port* port : link.ports) port->count_in_bulk(packets, Time(std::llround(fluid / link.rate)));
  const auto take_packets = [&](double& marked) {
    const double whole = std::floor(marked / link.width / sizes_.frame());
    marked -= whole * link.width * sizes_.frame();
    return static_cast<uint64_t>(std::max(0.0, whole));
  };
  const uint64_t marks = take_packets(lane.new_marks);
  const uint64_t repeated_marks = take_packets(lane.repeated_marks);
  for (SwitchPort* port : link.egresses) {
    port->queue(lane.priority).count_marks(marks, repeated_marks);
    port->queue(lane.priority)
        .count_in_bulk(sizes_.frames_in(on_each), packets, lane.uncounted_wait);
    port->scheduler().count_arrival();
  }
}

void FluidCounters::note_backlog(FluidLane& lane) const {
  if (std::abs(lane.backlog - lane.shown_backlog) <= kLeastChangeShown * lane.backlog) return;
  const FluidLink& link = *lane.link;
  const Bytes change =
      sizes_.frames_in(lane.backlog / link.width) -
      sizes_.frames_in(std::exchange(lane.shown_backlog, lane.backlog) / link.width);
  for (SwitchPort* port : link.egresses) {
    port->queue(lane.priority).add_waiting_elsewhere(change);
    port->owner().buffer().add_fluid(change);
    port->scheduler().count_arrival();
  }
}

void FluidCounters::count_pause_frame(const FluidLane& lane) {
  for (SwitchPort* port : lane.link->ingresses)
    port->flow_control().count_in_bulk(lane.priority, {.pause_frames = 1});
}

void FluidCounters::count_pause(Time now, FluidLane& lane) {
  const Time span = now - std::exchange(lane.paused_from, now);
  for (Port* port : lane.link->ports)
    port->flow_control().count_in_bulk(lane.priority, {.paused = span});
  for (SwitchPort* port : lane.link->ingresses) {
    port->flow_control().count_in_bulk(lane.priority, {.pausing = span});
    port->scheduler().count_arrival();
  }
}

}  // namespace weir
