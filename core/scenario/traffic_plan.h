#pragma once

#include <vector>

#include "weir/core/scenario/scenario.h"

namespace weir {

// A scenario's workloads as graphs, and the queue pairs that they need. It follows from the
// scenario alone, so every backend and the controller arrive at the same one.
struct TrafficPlan {
  struct Workload {
    WorkloadGraph graph;
    QpId first_qp;  // the fabric's number for the graph's queue pair 0
  };

  struct Tree : ReductionTree {
    size_t workload;
  };

  explicit TrafficPlan(const Scenario& scenario);

  std::vector<Workload> workloads;
  std::vector<QueuePairSpec> queue_pairs;
  std::vector<Tree> trees;  // by the fabric's numbers
};

}  // namespace weir
