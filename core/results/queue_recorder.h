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
  // One class of a port.
  struct Lanes {
    EgressQueue* first;
    EgressQueue* second;  // null for most
  };
  struct Watched {
    const Scheduler* scheduler;
    size_t end;  // of its queues
    uint64_t arrivals = 0;
    bool was_empty = true;
  };

  // False if it stayed empty.
  bool sample(size_t queue);
  void halve();

  bool is_scheduled_;          // then a grant can fill a queue, and not only a packet
  std::vector<Lanes> queues_;  // in the order of the traces
  std::vector<Watched> switches_;
  QueueSeries series_;
  size_t capacity_;
};

}  // namespace weir
