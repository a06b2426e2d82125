#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "weir/core/results/result.h"
#include "weir/core/run/carrier_choice.h"
#include "weir/core/run/chance_trial.h"
#include "weir/core/run/fault_injector.h"
#include "weir/core/run/iteration_skipper.h"

namespace weir {

// How a fast run begins.
struct FastStart {
  std::optional<Time> packets_until{};  // left out: as a ChanceTrial
  bool never_queues = false;            // as if the switches' links were without limit
  std::string obstacle{};               // that the trial met
};

// What a fast run adds to a run. docs/reference/fast.md explains it.
class FastMode : Immovable {
 public:
  struct Parts {
    const Scenario& scenario;
    const TrafficPlan& plan;
    Fabric& fabric;
    Scheduler& coordinator;
    const std::deque<Job>& jobs;
    const FaultInjector& faults;
    const ControlLog& control;
  };

  FastMode(const Parts& parts, const FastStart& start, std::function<void(Time now)> end_run);

  void start();
  // Until then the run is the same as one of packets.
  Time skips_from() const { return packets_until_; }
  // Any host may ask.
  bool may_send_trains(Time now, Bytes size) const {
    return carriers_ && carriers_->stays_fluid_for(now, size);
  }
  uint32_t repeats_in_place_of_iteration(Time now, Job& job);
  bool may_end(Time now) const { return !iterations_.is_skipping(now); }
  // Once the run has ended: how another is to begin in its place, if one is.
  std::optional<FastStart> second_start() const;
  // Before the fabric's counters are summed up, and after the controller's last look at them.
  void finish(RunResult& result);

 private:
  // A clause; empty if nothing has called for packets.
  std::string packets_because() const;

  Parts parts_;
  Time packets_until_;
  std::string obstacle_;
  std::optional<CarrierChoice> carriers_;  // these two need fluid
  std::optional<ChanceTrial> trial_;
  IterationSkipper iterations_;
};

}  // namespace weir
