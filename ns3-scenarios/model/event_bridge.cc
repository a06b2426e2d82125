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
  scheduler_.on_outside_call([this](Time at) { wake_by(at); });
}

// ns-3 may still hold it, and would call into a model that is gone.
EventBridge::~EventBridge() { carrier_->Cancel(); }

void EventBridge::wake_by(Time at) {
  if (at >= wake_at_) return;
  wake_at_ = at;
  ns3::Simulator::Schedule(to_ns3(at) - ns3::Simulator::Now(), std::as_const(carrier_));
}

void EventBridge::serve(Time now) {
  if (now != wake_at_) return;  // overtaken by an earlier one
  wake_at_ = kNever;
  scheduler_.run_until(now + span_);
  if (scheduler_.is_stopped()) {
    ns3::Simulator::Stop();
  } else {
    wake_by(scheduler_.next_time());
  }
}

}  // namespace weir::sim
