#include "weir/ns3-scenarios/model/event_bridge.h"

#include <ns3/simulator.h>

#include <utility>

namespace weir::sim {

void use_picoseconds() {
  if (ns3::Time::GetResolution() != ns3::Time::PS) ns3::Time::SetResolution(ns3::Time::PS);
}

class EventBridge::Carrier final : public ns3::EventImpl {
 public:
  explicit Carrier(EventBridge& bridge) : bridge_(bridge) {}

 private:
  void Notify() override { bridge_.serve(from_ns3(ns3::Simulator::Now())); }

  EventBridge& bridge_;
};

EventBridge::EventBridge(Time span) : span_(span), carrier_(ns3::Create<Carrier>(*this)) {
  use_picoseconds();
}

// ns-3 may still hold it, and would call into a model that is gone.
EventBridge::~EventBridge() { carrier_->Cancel(); }

void EventBridge::arm(Time at) {
  armed_for_ = at;
  ns3::Simulator::Schedule(to_ns3(at) - ns3::Simulator::Now(), std::as_const(carrier_));
}

void EventBridge::serve(Time now) {
  if (now != armed_for_) return;  // overtaken by an earlier one
  armed_for_ = Time(-1);
  Time next = queue_.next_time();
  for (const Time end = now + span_; next <= end && !stopped_; next = queue_.next_time()) {
    queue_.pop().fire(next);
  }
  if (stopped_) return;
  armed_for_ = kNever;
  if (next != kNever) arm(next);
}

void EventBridge::stop() {
  stopped_ = true;
  ns3::Simulator::Stop();
}

}  // namespace weir::sim
