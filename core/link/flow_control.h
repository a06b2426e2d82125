// The seam between a port and its link's flow control.
#pragma once

#include <memory>
#include "weir/core/config/port.h"
#include "weir/core/engine/timer.h"
#include "weir/core/packet.h"

namespace weir {

struct FlowControlCounters {
  Time paused{};   // for which the peer held this port back
  Time pausing{};  // for which this port held its peer back
  uint64_t pause_frames = 0;
};

// What flow control can do to its port.
class Gate {
 public:
  virtual void set_blocked(Time now, PriorityMask blocked) = 0;
  // The port calls `take_frame` as soon as it is free.
  virtual void request_control_frame(Time now) = 0;

 protected:
  ~Gate() = default;
};

// Hears of a port's frames. A port that has none pays nothing for this.
class PortObserver {
 public:
  // The frame starts to leave, whether or not the link will lose it.
  virtual void sending(Time now, const Packet& packet) = 0;
  virtual void dropped(const Packet& /*packet*/) {}

 protected:
  ~PortObserver() = default;
};

// For flow control that counts each packet into the buffer behind its port, and out again.
class ReceiveMeter {
 public:
  // False if there was no room, which takes a peer that breaks the rules.
  virtual bool take_in(Time now, const Packet& packet) = 0;
  virtual void give_back(Time now, const Packet& packet) = 0;

 protected:
  ~ReceiveMeter() = default;
};

class FlowControl : Immovable {
 public:
  virtual ~FlowControl() = default;
  // The buffer behind this port can take no more of a priority, or can again.
  virtual void set_congested(Time now, Priority priority, bool congested) = 0;
  virtual Packet take_frame(Time now) = 0;
  virtual void receive(Time now, const Packet& frame) = 0;
  virtual FlowControlCounters counters(Time now, Priority priority) const = 0;
  // For what a fast run has skipped.
  virtual void count_in_bulk(Priority priority, const FlowControlCounters& more) = 0;
  // Null unless it counts the packets that come, or those that go.
  virtual ReceiveMeter* receive_meter() { return nullptr; }
  virtual PortObserver* send_meter() { return nullptr; }
};

std::unique_ptr<FlowControl> make_flow_control(const FlowControlConfig& config, Rate link_rate,
                                               Scheduler& scheduler, Gate& gate);

}  // namespace weir
