#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "weir/core/fabric/fabric.h"

namespace weir {

// DCQCN's first cuts halve a rate, and chance picks the flows that get them. That can move a job by
// a tenth for as long as it runs, and fluid would draw other lots than packets do. So a fast run
// begins as a trial. If chance has a say early enough for packets to be cheap, the run is to start
// again with packets up to there.
class ChanceTrial : Immovable {
 public:
  struct Hooks {
    std::function<bool()> has_iterated;  // whether each job that has begun has ended an iteration
    std::function<void(Time now)> end_run;
  };

  ChanceTrial(const Scenario& scenario, const Fabric& fabric, Scheduler& coordinator, Hooks hooks);

  // A flow has had its first cut. Faults count too.
  void note_chance(Time now);
  // Something that fluid does not model.
  void note_obstacle(Time now);
  // Too much has been skipped for packets to catch up.
  void give_up() { is_open_ = false; }
  void on_timer(Time now);
  // Once the run has ended: until when another should keep to packets, if there is to be one.
  std::optional<Time> verdict() const;

 private:
  double packets_so_far() const;
  void decide(Time now, Time packets_until);

  const Scenario& scenario_;
  const Fabric& fabric_;
  Timer<ChanceTrial> timer_;
  Hooks hooks_;
  std::vector<Time> faults_;  // that are to come, the soonest last
  bool is_open_ = true;
  Time first_chance_ = kNever;
  Time last_chance_;
  Time enough_at_ = kNever;
  bool has_seen_enough_ = false;  // of the cuts
  std::optional<Time> wanted_;    // until when packets, so far
  std::optional<Time> verdict_;
};

}  // namespace weir
