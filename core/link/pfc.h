#pragma once

#include <array>

#include "weir/core/link/flow_control.h"

namespace weir {

// For each priority in Packet::controlled, how long to pause, in quanta of 512 bit times.
using PauseQuanta = std::array<uint16_t, kPriorities>;

inline Time pause_duration(uint16_t quanta, Rate link_rate) {
  return time_to_send(64_B * quanta, link_rate);
}

// Priority flow control (IEEE 802.1Qbb), or pauses of the whole link (802.3x).
// A pause runs out by itself, so a lost resume frame delays
// a link and never wedges it, and a congested port repeats its pause at half time.
class Pfc final : public FlowControl {
 public:
  Pfc(Scheduler& scheduler, Gate& gate, Rate link_rate, const PauseConfig& config = {});

  void set_congested(Time now, Priority priority, bool congested) override;
  Packet take_frame(Time now) override;
  void receive(Time now, const Packet& frame) override;
  FlowControlCounters counters(Time now, Priority priority) const override;
  void count_in_bulk(Priority priority, const FlowControlCounters& more) override;
  void on_timer(Time now);

 private:
  struct Lane {
    FlowControlCounters counters;  // `paused` is booked in advance, up to `paused_until`
    Time paused_until;
    Time congested_since;
  };

  void update_gate(Time now);

  Gate& gate_;
  Rate link_rate_;
  PauseScope scope_;
  PriorityMask ignored_;
  Timer<Pfc> timer_;
  PriorityMask congested_ = 0;
  PriorityMask changed_ = 0;  // since the last frame
  Time refresh_at_ = kNever;
  std::array<Lane, kPriorities> lanes_{};
};

}  // namespace weir
