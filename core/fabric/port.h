#pragma once

#include <algorithm>
#include <memory>

#include "weir/core/fabric/backend.h"
#include "weir/core/fabric/flow_control.h"
#include "weir/core/random.h"
#include "weir/core/scenario.h"

namespace weir {

struct PortCounters {
  uint64_t data_packets = 0;
  Time busy;
  std::array<uint64_t, kPriorities> drops_by_priority{};
  std::array<uint64_t, kDropReasonNames.size()> drops_by_reason{};
};

// A transmitter: it puts one frame at a time on its link, at the link's rate, flow control first.
// Switch ports and NICs differ in where the next frame comes from.
class Port : Pinned, Gate {
 public:
  Port(const Scenario& scenario, PortId id, Backend& backend);
  virtual ~Port() = default;

  // A frame has arrived from the far end.
  virtual void receive(Time now, const Packet& packet) = 0;
  void drop(const Packet& packet, DropReason reason);

  // The fault must outlive its time in force.
  void add_impairment(const Fault& fault) { impairments_.push_back(&fault); }
  void remove_impairment(const Fault& fault) { std::erase(impairments_, &fault); }
  bool is_down() const;

  PortId id() const { return id_; }
  const LinkSpec& link() const { return link_; }
  const PortCounters& counters() const { return counters_; }
  FlowControl& flow_control() const { return *flow_control_; }
  PriorityMask blocked() const { return without(paused_, unpausable_); }
  // For the watchdog: the priorities on which the port goes on sending, paused or not.
  void ignore_pauses(Time now, PriorityMask priorities);

  // Transmits if the port is free and has a frame; otherwise sees to it that this happens later.
  virtual void ring(Time now) = 0;

 protected:
  // The body of ring(). `self` has:
  //   bool take_next(Time now, PriorityMask blocked, Packet& packet);
  //   Time next_work(PriorityMask blocked);  when take_next may succeed; any time past is at once
  // It is a template because this runs for every packet, and virtual calls would not be inlined.
  template <class Self>
  void serve(Self& self, Time now) {
    if (now >= busy_until_) {
      if (control_frame_wanted_) {
        control_frame_wanted_ = false;
        transmit(now, flow_control_->take_frame(now));
      } else if (Packet packet; self.take_next(now, blocked(), packet)) {
        transmit(now, packet);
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
  std::optional<DropReason> damage(const Packet& packet);

  PriorityMask paused_ = 0;
  PriorityMask unpausable_ = 0;
  bool control_frame_wanted_ = false;
  PortId id_;
  Time busy_until_;
  LinkSpec link_;
  const Framing& framing_;
  Wire& wire_;
  Alarm<Port> alarm_;
  std::vector<const Fault*> impairments_;
  PortCounters counters_;
  std::unique_ptr<FlowControl> flow_control_;
  RandomStream loss_draws_;
};

}  // namespace weir
