#pragma once

#include <array>
#include <optional>

#include "weir/core/link/port.h"
#include "weir/core/link/priority_scheduler.h"
#include "weir/core/switch/egress_queue.h"
#include "weir/core/switch/marking.h"
#include "weir/core/switch/switch.h"

namespace weir {

// A port of a switch: a queue for each priority, and the account of what it has let into the
// buffer.
class SwitchPort final : public Port {
 public:
  SwitchPort(const PortConfig& config, const LaneConfigs& lanes, Switch& owner);

  // Forwards by the model's own routing.
  [[gnu::flatten]] void arrive(Time now, const Packet& packet) override;
  void expect(const Packet& packet) const override;
  // Forwards where something else has decided: in the lab, Open vSwitch. Null is no route.
  void forward(Time now, const Packet& packet, SwitchPort* egress);
  // The parts of that, for a Forwarding. This charges a packet to the buffer, or drops it.
  bool admit(Time now, const Packet& packet, SwitchPort& egress);
  void release(Time now, const Packet& packet);
  // For a packet that ends at this switch.
  void consume(Time now, const Packet& packet) { switch_.admission().consume(now, packet, *this); }
  // Queues a packet on this port, to leave on `lane`. Then `ingress`, if any, releases it.
  void push(Time now, const Packet& packet, Priority lane, SwitchPort* ingress,
            Time waited = Time());
  bool discards(Priority lane) const { return (discarding_ & mask_of(lane)) != 0; }

  const Thresholds& thresholds(Priority priority) const { return lanes_[priority].thresholds; }
  const BufferLimit& limit(Priority priority) const { return lanes_[priority].limit; }
  void set_thresholds(Time now, Priority priority, const Thresholds& thresholds);
  // Takes over the limits that are not among the thresholds.
  void set_fixed_limits(Time now, const LaneConfigs& lanes);
  // In place of the RED curve, or null for that again. It must outlive its use.
  void set_marking(Marking* marking);
  EgressQueue& queue(Priority priority) { return lanes_[priority].queue; }
  Switch& owner() const { return switch_; }
  // For the watchdog: drops what these queues hold and all that comes for them.
  void discard(Time now, PriorityMask priorities);

 private:
  friend Port;

  struct alignas(64) Lane {
    IngressAccount account;
    BufferLimit limit;
    alignas(64) EgressQueue queue;
    Thresholds thresholds;
  };

  [[gnu::flatten]] void fire(Time now) override { wake(*this, now); }
  const Packet* take_next(Time now, PriorityMask blocked);
  Time next_work(PriorityMask blocked) const {
    return without(backlogged_, blocked) != 0 ? Time() : kNever;
  }
  [[gnu::noinline, gnu::flatten]] void enqueue(Time now, const Packet& packet, SwitchPort& egress);
  [[gnu::noinline]] void forward_as(Priority priority, Time now, Packet packet, SwitchPort* egress);
  void mark(Time now, Packet& packet, Priority priority, Time waited);
  void resume_if_drained(Time now, Priority priority);

  Switch& switch_;
  PriorityMask backlogged_ = 0;
  PriorityMask discarding_ = 0;
  PriorityMask always_queued_ = 0;  // because it discards them, or has a Marking to ask
  std::optional<Priority> cnp_priority_;
  PriorityScheduler turns_;
  Marking* marking_ = nullptr;
  RandomStream marking_draws_;
  std::array<Lane, kPriorities> lanes_;
};

}  // namespace weir
