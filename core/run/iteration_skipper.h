#pragma once

#include <vector>

#include "weir/core/fabric/fabric.h"
#include "weir/core/telemetry/control_log.h"
#include "weir/core/workload/job.h"

namespace weir {

// Decides which iterations of a fast run need not be run, since they would only repeat the last
// ones. That takes a job that has the fabric to itself, and a fabric that keeps nothing from one
// iteration to the next: no rate that DCQCN has cut, no loss, and no change by the controller.
class IterationSkipper {
 public:
  struct Situation {
    uint64_t epoch;  // changes whenever a job starts or ends, or a fault does
    bool is_alone;
    bool is_fluid;
    Time undisturbed_until;
  };

  IterationSkipper(const Scenario& scenario, Fabric& fabric, const ControlLog& control)
      : scenario_(scenario), fabric_(fabric), control_(control) {}

  // Before each iteration: how many times to repeat those since the job's mark, in place of running
  // them. It sets that mark.
  uint32_t before_iteration(Time now, Job& job, const Situation& situation);
  // At the end of the run, so that the controller never sees them as one burst.
  void add_counts_to_fabric();
  // Whether the figures already have iterations that end after this.
  bool is_skipping(Time now) const { return now <= skips_until_; }
  Bytes skipped_bytes() const { return skipped_.received; }

 private:
  struct LaneCounts {
    uint64_t marks = 0;
    FlowControlCounters pauses;
  };
  struct Counts {
    Bytes received;
    std::vector<std::pair<uint64_t, Time>> ports;  // packets, and time busy
    std::vector<LaneCounts> lanes;                 // by port and class
  };

  Counts read_counts(Time now) const;
  void add_repeats(const Counts& from, const Counts& to, uint32_t times);
  // Of what leaves a trace in the fabric, or is too rare to judge by a few iterations.
  uint64_t count_mishaps() const;
  bool has_lasting_trouble(Time now) const;
  bool is_steady(const Job& job, bool is_fluid) const;

  const Scenario& scenario_;
  Fabric& fabric_;
  const ControlLog& control_;
  // These are of the iterations since the mark.
  const Job* job_ = nullptr;
  uint64_t epoch_ = 0;
  uint64_t mishaps_ = 0;
  bool was_fluid_ = false;
  std::vector<Time> starts_;
  Counts at_mark_;

  Counts skipped_;
  Time skips_until_{-1};
};

}  // namespace weir
