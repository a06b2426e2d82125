#include "weir/ns3-scenarios/model/event_bridge.h"

#include <ns3/simulator.h>

namespace weir::sim {

void use_picoseconds() {
  if (ns3::Time::GetResolution() != ns3::Time::PS) ns3::Time::SetResolution(ns3::Time::PS);
}

class EventBridge::Carrier final : public ns3::EventImpl {
 public:
  Carrier(EventBridge& bridge, size_t position) : index(position), bridge_(bridge) {}

  size_t index;
  Event* event = nullptr;
  Time at;
  Carrier* next_idle = nullptr;

 private:
  void Notify() override {
    next_idle = std::exchange(bridge_.idle_, this);
    event->fire(at);
  }

  EventBridge& bridge_;
};

EventBridge::EventBridge() { use_picoseconds(); }

EventBridge::~EventBridge() {
  // ns-3 may still hold some, and would call into a model that is gone.
  for (const ns3::Ptr<ns3::EventImpl>& carrier : carriers_) carrier->Cancel();
}

void EventBridge::schedule(Time at, Event& event) {
  if (idle_ == nullptr) {
    const auto fresh = ns3::Create<Carrier>(*this, carriers_.size());
    carriers_.emplace_back(fresh);
    idle_ = ns3::PeekPointer(fresh);
  }
  Carrier& carrier = *std::exchange(idle_, idle_->next_idle);
  carrier.event = &event;
  carrier.at = at;
  ns3::Simulator::Schedule(to_ns3(at) - ns3::Simulator::Now(),
                           std::as_const(carriers_[carrier.index]));
}

void EventBridge::stop() { ns3::Simulator::Stop(); }

}  // namespace weir::sim
