#pragma once

#include <ns3/event-id.h>
#include <ns3/event-impl.h>
#include <ns3/nstime.h>

#include <vector>

#include "weir/core/event_queue.h"

namespace weir::sim {

// Both count picoseconds, once use_picoseconds() has run.
inline ns3::Time to_ns3(Time time) { return ns3::Time(time.count()); }
inline Time from_ns3(const ns3::Time& time) { return Time(time.GetTimeStep()); }
void use_picoseconds();

// Puts the model's events on ns-3's event loop. One ns-3 event costs about as much as a packet's
// whole hop, so the model's wait in a queue of their own, and each ns-3 event serves those of a
// short span, each at its own time and in order. Results do not depend on the span.
class EventBridge final : public Scheduler {
 public:
  // With a span of 0, Simulator::Now() is exact in every trace sink, and other ns-3 events
  // interleave exactly with the model's. With a longer one, both may be off by that much.
  explicit EventBridge(Time span);
  ~EventBridge() override;

  void schedule(Time at, Event& event) override {
    queue_.push(at, event);
    if (at < armed_for_) arm(at);
  }
  void stop() override;

 private:
  class Carrier;

  void arm(Time at);
  void serve(Time now);

  Time span_;
  EventQueue queue_;
  Time armed_for_ = kNever;  // while serving: before all times, so that nothing arms
  bool stopped_ = false;
  // Simulator::Schedule with a callback would allocate each time. One object may be pending often.
  ns3::Ptr<ns3::EventImpl> carrier_;
};

}  // namespace weir::sim
