#pragma once

#include <array>

#include "weir/core/link/flow_control.h"

namespace weir {

// InfiniBand's link flow control. A priority is a virtual lane with a buffer of its own, and a port
// sends only what the far end has room for. The two ends exchange running totals of 64-byte blocks,
// so the next frame makes up for whatever the link has lost.
class Credits final : public FlowControl, ReceiveMeter, PortObserver {
 public:
  Credits(Scheduler& scheduler, Gate& gate, Rate link_rate, const CreditConfig& config);

  // Withholds new credits.
  void set_congested(Time now, Priority priority, bool congested) override;
  Packet take_frame(Time now) override;
  void receive(Time now, const Packet& frame) override;
  FlowControlCounters counters(Time now, Priority priority) const override;
  void count_in_bulk(Priority priority, const FlowControlCounters& more) override;

  ReceiveMeter* receive_meter() override { return this; }
  PortObserver* send_meter() override { return this; }
  void on_timer(Time now);

 private:
  using Blocks = uint32_t;  // totals wrap around

  // Adds up the time for which something holds.
  struct Stopwatch {
    Time total;
    Time since = kNever;

    void set(Time now, bool runs);
    Time read(Time now) const { return since == kNever ? total : total + now - since; }
  };

  struct Lane {
    Blocks sent = 0;
    Blocks limit = 0;  // on `sent`, as the far end last gave it
    Blocks received = 0;
    Blocks held = 0;
    Blocks offered = 0;  // the limit that this end gives
    bool withholds = false;
    Stopwatch starved;
    Stopwatch starving;
  };

  bool take_in(Time now, const Packet& packet) override;
  void give_back(Time now, const Packet& packet) override;
  void sending(Time now, const Packet& packet) override;
  void offer(Time now, Priority priority);
  void announce(Time now, PriorityMask lanes);
  void update_gate(Time now, Priority priority);

  Gate& gate_;
  Timer<Credits> timer_;
  Blocks capacity_;
  Blocks largest_packet_;
  Time asking_period_;
  PriorityMask starved_ = 0;
  PriorityMask to_announce_ = 0;
  PriorityMask to_ask_ = 0;
  Priority last_announced_ = 0;
  std::array<Lane, kPriorities> lanes_{};
};

}  // namespace weir
