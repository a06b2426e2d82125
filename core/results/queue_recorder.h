#pragma once

#include <vector>

#include "weir/core/fabric/fabric.h"
#include "weir/core/results/queue_series.h"

namespace weir {

// Records queue depth in bounded memory however long the run: when the series is full, neighbouring
// periods merge and the period doubles.
class QueueRecorder {
 public:
  QueueRecorder(const Scenario& scenario, Fabric& fabric);

  // To be called at each multiple of period(), and at the end.
  void sample();
  Time period() const { return series_.period; }
  // Deepest first, without the queues that stayed empty.
  QueueSeries deepest(size_t count) const;

 private:
  void halve();

  const Policy& policy_;
  const SwitchingSettings& switching_;
  Fabric& fabric_;
  QueueSeries series_;
  size_t capacity_;
};

}  // namespace weir
