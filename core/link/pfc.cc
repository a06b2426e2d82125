#include "weir/core/link/pfc.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {
constexpr uint16_t kLongestPause = UINT16_MAX;
}  // namespace

Pfc::Pfc(Scheduler& scheduler, Gate& gate, Rate link_rate, const PauseConfig& config)
    : gate_(gate),
      link_rate_(link_rate),
      scope_(config.scope),
      ignored_(config.ignored),
      timer_(scheduler, *this) {}

void Pfc::set_congested(Time now, Priority priority, bool congested) {
  Lane& lane = lanes_[priority];
  if (congested) {
    congested_ |= mask_of(priority);
    lane.congested_since = now;
  } else {
    congested_ = without(congested_, mask_of(priority));
    lane.counters.pausing += now - lane.congested_since;
  }
  changed_ |= mask_of(priority);
  gate_.request_control_frame(now);
}

Packet Pfc::take_frame(Time now) {
  PauseQuanta quanta{};
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((congested_ & mask_of(priority)) == 0) continue;
    quanta[priority] = kLongestPause;
    ++lanes_[priority].counters.pause_frames;
  }
  refresh_at_ = congested_ == 0 ? kNever : now + pause_duration(kLongestPause, link_rate_) / 2;
  timer_.expire_by(refresh_at_);

  Packet frame;
  frame.kind = PacketKind::flow_control;
  frame.controlled = congested_ | std::exchange(changed_, 0);
  if (scope_ == PauseScope::link) {
    frame.controlled = UINT8_MAX;
    quanta.fill(congested_ != 0 ? kLongestPause : 0);
  }
  frame.set_size(kMinimumFrame);
  frame.set_header(quanta);
  return frame;
}

void Pfc::receive(Time now, const Packet& frame) {
  const auto quanta = frame.header<PauseQuanta>();
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((without(frame.controlled, ignored_) & mask_of(priority)) == 0) continue;
    Lane& lane = lanes_[priority];
    const Time until = now + pause_duration(quanta[priority], link_rate_);
    lane.counters.paused += until - std::max(now, lane.paused_until);
    lane.paused_until = until;
  }
  update_gate(now);
}

void Pfc::update_gate(Time now) {
  PriorityMask blocked = 0;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if (lanes_[priority].paused_until <= now) continue;
    blocked |= mask_of(priority);
    timer_.expire_by(lanes_[priority].paused_until);
  }
  gate_.set_blocked(now, blocked);
}

void Pfc::on_timer(Time now) {
  if (refresh_at_ <= now) {
    refresh_at_ = kNever;
    gate_.request_control_frame(now);
  }
  timer_.expire_by(refresh_at_);
  update_gate(now);
}

void Pfc::count_in_bulk(Priority priority, const FlowControlCounters& more) {
  FlowControlCounters& counters = lanes_[priority].counters;
  counters.paused += more.paused;
  counters.pausing += more.pausing;
  counters.pause_frames += more.pause_frames;
}

FlowControlCounters Pfc::counters(Time now, Priority priority) const {
  const Lane& lane = lanes_[priority];
  FlowControlCounters counters = lane.counters;
  if (lane.paused_until > now) counters.paused -= lane.paused_until - now;
  if ((congested_ & mask_of(priority)) != 0) counters.pausing += now - lane.congested_since;
  return counters;
}

}  // namespace weir
