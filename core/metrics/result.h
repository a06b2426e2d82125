// What a run found.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "weir/core/control/telemetry.h"
#include "weir/core/metrics/queue_series.h"
#include "weir/core/workload/job.h"

namespace weir {

struct FlowSummary {
  uint64_t started = 0;
  uint64_t completed = 0;
  Bytes payload;  // of those that completed
  Time fct_mean;
  Time fct_p50;
  Time fct_p99;
  Time fct_max;
};

struct FlowResult {
  NodeId source;
  NodeId destination;
  FlowRecord record;
};

struct WorkloadResult {
  std::optional<Time> completion;  // from its start
  double algbw_bytes_per_s = 0;
  double busbw_bytes_per_s = 0;
  double efficiency = 0;
  FlowSummary summary;
  std::vector<FlowResult> flows;
};

// Counts are sums over ports; the rest are the worst of any one queue.
struct CongestionSummary {
  uint64_t drops = 0;
  uint64_t ecn_marks = 0;
  uint64_t pause_frames = 0;
  double pause_share = 0;
  Bytes queue_peak;
  Time queue_delay_p99;
};

struct RunResult {
  std::string failure;  // empty if the run is valid
  std::vector<std::string> warnings;
  Time duration;
  FlowSummary flows;
  std::vector<WorkloadResult> workloads;
  CongestionSummary fabric;
  std::vector<CongestionSummary> classes;
  std::array<uint64_t, kDropReasonNames.size()> drops_by_reason{};
  uint64_t cnps = 0;
  uint64_t data_packet_hops = 0;
  TransportCounters transport;
  uint64_t controller_rounds = 0;
  std::vector<Decision> decisions;
  QueueSeries queues;

  bool valid() const { return failure.empty(); }
};

}  // namespace weir
