#pragma once

#include <ns3/event-impl.h>
#include <ns3/nstime.h>
#include <ns3/ptr.h>

#include "weir/core/engine/scheduler.h"

namespace weir::sim {

// Both count picoseconds, once use_picoseconds() has run.
inline ns3::Time to_ns3(Time time) { return ns3::Time(time.count()); }
inline Time from_ns3(const ns3::Time& time) { return Time(time.GetTimeStep()); }
void use_picoseconds();

// Runs the model from ns-3's event loop. One ns-3 event costs more than a packet's whole hop, so
// each serves the model's events of a short span, each at its own time and in order. Results do not
// depend on the span.
class EventBridge : Pinned {
 public:
  // With a span of 0, Simulator::Now() is exact in every trace sink, and other ns-3 events
  // interleave exactly with the model's. With a longer one, both may be off by that much.
  explicit EventBridge(Time span);
  ~EventBridge();

  Scheduler& scheduler() { return scheduler_; }

 private:
  class Carrier;

  void wake_by(Time at);
  void serve(Time now);

  Time span_;
  Scheduler scheduler_;
  Time wake_at_ = kNever;
  // Simulator::Schedule with a callback would allocate each time. One object may be pending often.
  ns3::Ptr<ns3::EventImpl> carrier_;
};

}  // namespace weir::sim
