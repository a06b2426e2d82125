#pragma once

#include "weir/core/event.h"
#include "weir/core/packet.h"
#include "weir/core/ring_queue.h"

namespace weir {

// The packets in flight in one direction of a link. Only the first has an event pending, which
// keeps the event queue as short as the list of busy links.
template <class Owner>
class DelayLine final : Event {
 public:
  DelayLine(Scheduler& scheduler, Owner& owner) : scheduler_(scheduler), owner_(owner) {}

  // Calls `owner.arrive(arrival, packet)`. Arrivals come in order.
  void push(Time arrival, const Packet& packet) {
    if (in_flight_.empty()) scheduler_.schedule(arrival, *this);
    in_flight_.push({arrival, packet});
  }

 private:
  struct Entry {
    Time arrival;
    Packet packet;
  };

  void fire(Time now) override {
    const Packet packet = in_flight_.pop().packet;
    if (!in_flight_.empty()) scheduler_.schedule(in_flight_.front().arrival, *this);
    owner_.arrive(now, packet);
  }

  Scheduler& scheduler_;
  Owner& owner_;
  RingQueue<Entry> in_flight_;
};

}  // namespace weir
