#pragma once

#include <map>
#include <vector>

#include "weir/core/scenario/scenario.h"

namespace weir {

// RoCEv2 draws its UDP source ports, which give ECMP its entropy, from the top 16,384.
inline constexpr uint16_t kFirstSourcePort = 0xc000;
inline constexpr uint16_t kSourcePorts = 0x4000;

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
  // For a lab, whose programs connect them as it runs. Until then they count as within a host.
  void add_spare_connections(const Topology& topology, uint32_t count);

  std::vector<Workload> workloads;
  std::vector<QueuePairSpec> queue_pairs;
  std::vector<Tree> trees;  // by the fabric's numbers
  // Of each spare connection's first end that a workload's program has connected.
  std::map<QpId, size_t> workload_of_connection;
};

}  // namespace weir
