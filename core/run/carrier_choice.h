#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/fabric/fabric.h"

namespace weir {

// A clause that says why a scenario's messages cannot travel as fluid, if they cannot.
std::optional<std::string> find_obstacle_to_fluid(const Scenario& scenario,
                                                  const TrafficPlan& plan);

// Decides when a fast run's messages travel as fluid. They go as packets at first, if that is asked
// for; around each fault; and for good once something has happened that fluid does not model.
class CarrierChoice : Immovable {
 public:
  // The fabric must have a FluidNetwork.
  CarrierChoice(const Scenario& scenario, Fabric& fabric, Scheduler& coordinator,
                Time packets_until);

  void start() { on_timer(Time()); }
  void on_timer(Time now);
  // Whether even a flow that gets little of its link would be done before packets are next due.
  bool stays_fluid_for(Time now, Bytes size) const;
  void keep_to_packets(Time now, std::string_view why);
  // Why it has kept to them, if it has.
  const std::string& note() const { return note_; }

 private:
  struct Period {
    Time from;
    Time until;
  };

  // Whether no port has been paused ever since the last call, and no watchdog is at work.
  bool is_flowing(Time now);

  const Scenario& scenario_;
  Fabric& fabric_;
  Timer<CarrierChoice> timer_;
  std::vector<Period> packet_periods_;
  Time next_change_;
  Rate slowest_rate_;
  std::string note_;
  bool may_be_stuck_ = false;
  std::vector<Time> paused_;  // by port and class
  Time looked_at_;
  Time retry_after_;
};

}  // namespace weir
