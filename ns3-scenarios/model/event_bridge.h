#pragma once

#include <ns3/event-impl.h>
#include <ns3/nstime.h>

#include <vector>

#include "weir/core/event.h"

namespace weir::sim {

// Both count picoseconds, once use_picoseconds() has run.
inline ns3::Time to_ns3(Time time) { return ns3::Time(time.count()); }
inline Time from_ns3(const ns3::Time& time) { return Time(time.GetTimeStep()); }
void use_picoseconds();

// Puts the model's events on ns-3's event loop. Simulator::Schedule with a callback would allocate
// for each, so this hands it event objects from a pool.
class EventBridge final : public Scheduler {
 public:
  EventBridge();
  ~EventBridge() override;

  void schedule(Time at, Event& event) override;
  void stop() override;

 private:
  class Carrier;

  std::vector<ns3::Ptr<ns3::EventImpl>> carriers_;
  Carrier* idle_ = nullptr;
};

}  // namespace weir::sim
