#pragma once

#include <ns3/event-impl.h>
#include <ns3/nstime.h>

#include <vector>

#include "weir/core/engine/engine.h"

namespace weir::sim {

// Both count picoseconds, once use_picoseconds() has run.
inline ns3::Time to_ns3(Time time) { return ns3::Time(time.count()); }
inline Time from_ns3(const ns3::Time& time) { return Time(time.GetTimeStep()); }
void use_picoseconds();

// Runs the model's nodes from ns-3's event loop, each event at its own time and in the context of
// its ns-3 node. ns-3 breaks ties by the order of scheduling, which the native engine does not
// have; so the first ns-3 event of an instant at a node runs all of that node's, in its own order.
class Ns3Engine final : public Engine {
 public:
  Ns3Engine();
  ~Ns3Engine() override;

  // For each node, before the first event.
  void set_context(Scheduler& node, uint32_t ns3_node_id);
  // For each packet that is sent into a channel.
  void schedule_arrival(const Scheduler& receiver, Time at);
  Time now() const override;

 private:
  class Trigger;

  void reschedule(Scheduler& node) override;
  void on_outside_call() override;
  void run_node(Scheduler& node);
  void run_coordinator();
  // After each ns-3 event of ours.
  void carry_on();
  void coordinate_soon();

  // One event object serves a node for good, since a new one for each would be allocated.
  std::vector<ns3::Ptr<Trigger>> triggers_;
  ns3::Ptr<Trigger> coordinator_timer_;
  ns3::Ptr<Trigger> end_of_round_;
  bool is_in_event_ = false;
};

}  // namespace weir::sim
