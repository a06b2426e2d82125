#pragma once

#include <algorithm>
#include <memory>

#include "weir/core/fabric/backend.h"
#include "weir/core/link/flow_control.h"
#include "weir/core/random.h"
#include "weir/core/scenario/scenario.h"

namespace weir {

struct PortCounters {
  uint64_t data_packets = 0;
  Time busy;
  std::array<uint64_t, kPriorities> drops_by_priority{};
  std::array<uint64_t, kDropReasonNames.size()> drops_by_reason{};
};

class Credits;

// A transmitter: it puts one frame at a time on its link, at the link's rate, flow control first.
// Switch ports and NICs differ in where the next frame comes from.
class Port : public PacketSink, Pinned, Gate {
 public:
  Port(const Scenario& scenario, PortId id, Backend& backend);
  virtual ~Port() = default;

  // Frames go straight to the far port from now on, and the wire hears only of drops.
  void bypass_wire(Port& far) { direct_peer_ = &far; }
  [[gnu::noinline]] void drop(const Packet& packet, DropReason reason);

  // The fault must outlive its time in force.
  void add_impairment(const Fault& fault);
  void remove_impairment(const Fault& fault);
  bool is_down() const;
  // The observer must outlive the run.
  void add_observer(PortObserver& observer);

  PortId id() const { return id_; }
  const LinkSpec& link() const { return link_; }
  const PortCounters& counters() const { return counters_; }
  FlowControl& flow_control() const { return *flow_control_; }
  // The same, if it is by credits; otherwise null.
  Credits* credits() const { return credits_; }
  Time busy_until() const { return busy_until_; }
  PriorityMask blocked() const { return without(paused_, unpausable_); }
  // For the watchdog: the priorities on which the port goes on sending, paused or not.
  void ignore_pauses(Time now, PriorityMask priorities);

  // Transmits if the port is free and has a frame; otherwise sees to it that this happens later.
  virtual void ring(Time now) = 0;

 protected:
  // The body of ring(). `self` has:
  //   const Packet* take_next(Time now, PriorityMask blocked);  null if there is none
  //   Time next_work(PriorityMask blocked);  when take_next may succeed; any time past is at once
  // It is a template because this runs for every packet, and virtual calls would not be inlined.
  template <class Self>
  void serve(Self& self, Time now) {
    if (now >= busy_until_) {
      if (control_frame_wanted_) {
        control_frame_wanted_ = false;
        transmit(now, flow_control_->take_frame(now));
      } else if (const Packet* packet = self.take_next(now, blocked())) {
        transmit(now, *packet);
      }
    }
    // A port with nothing waiting needs no event at the end of its frame.
    const Time work = control_frame_wanted_ ? now : self.next_work(blocked());
    alarm_.ring_by(std::max({work, now, busy_until_}));
  }

  bool is_free(Time now) const { return now >= busy_until_ && !control_frame_wanted_; }
  void transmit(Time now, const Packet& packet);
  // For callers that may be inside this port's own work, which ring() must not re-enter.
  void ring_soon(Time now) { alarm_.ring_by(std::max(now, busy_until_)); }

 private:
  void set_blocked(Time now, PriorityMask blocked) final;
  void request_control_frame(Time now) final;
  // Tells the observers. False if the link loses the packet.
  [[gnu::noinline]] bool inspect(Time now, const Packet& packet);
  std::optional<DropReason> find_damage(const Packet& packet);

  struct KnownDuration {
    uint32_t frame_bytes = 0;
    uint32_t picoseconds = 0;
  };

  // What each packet needs comes first.
  Time busy_until_;
  Port* direct_peer_ = nullptr;
  Scheduler& scheduler_;
  PriorityMask paused_ = 0;
  PriorityMask unpausable_ = 0;
  bool control_frame_wanted_ = false;
  bool is_inspected_ = false;  // it has impairments or observers

  PortId id_;
  // Of the last data frame and the last other one, which saves two divisions a packet.
  std::array<KnownDuration, 2> known_durations_{};
  LinkSpec link_;
  Alarm<Port> alarm_;
  PortCounters counters_;
  Credits* credits_ = nullptr;
  const Framing& framing_;
  Wire& wire_;
  std::vector<const Fault*> impairments_;
  std::vector<PortObserver*> observers_;
  std::unique_ptr<FlowControl> flow_control_;
  RandomStream loss_draws_;
};

}  // namespace weir
