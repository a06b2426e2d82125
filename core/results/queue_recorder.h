#pragma once

#include <vector>

#include "weir/core/fabric/fabric.h"
#include "weir/core/results/queue_series.h"

namespace weir {

// Records queue depth in bounded memory however long the run: when the series is full, neighbouring
// periods merge and the period doubles.
class QueueRecorder {
 public:
  QueueRecorder(const FabricConfig& config, Fabric& fabric);

  // To be called at each multiple of period(), and at the end.
  void sample();
  Time period() const { return series_.period; }
  // Deepest first, without the queues that stayed empty.
  QueueSeries deepest(size_t count) const;

 private:
  struct Watched {
    const Scheduler* scheduler;
    size_t traces;  // how many are its own
    uint64_t arrivals = 0;
    bool was_empty = true;
  };

  // False if it stayed empty.
  bool sample(QueueTrace& trace);
  void halve();

  const Policy& policy_;
  const SwitchingSettings& switching_;
  Fabric& fabric_;
  std::vector<Watched> switches_;
  QueueSeries series_;
  size_t capacity_;
};

}  // namespace weir
