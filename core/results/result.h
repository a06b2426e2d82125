// What a run found.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "weir/core/results/queue_series.h"
#include "weir/core/scenario/scenario.h"
#include "weir/core/switch/storm.h"
#include "weir/core/telemetry/control_log.h"
#include "weir/core/telemetry/incident_log.h"
#include "weir/core/telemetry/readings.h"
#include "weir/core/transport/counters.h"
#include "weir/core/workload/flow_record.h"
#include "weir/core/workload/rank_time.h"

namespace weir {

struct TimeSummary {
  Time mean;
  Time p50;
  Time p99;
  Time max;
};

// The upper ends of the size bands in which slowdown is reported.
inline constexpr std::array kSizeBands{10_KB, 100_KB, 1_MB, 10_MB, Bytes(INT64_MAX)};

struct SlowdownSummary {
  uint64_t flows = 0;
  double p50 = 0;
  double p99 = 0;
};

struct FlowSummary {
  uint64_t started = 0;
  uint64_t completed = 0;
  Bytes payload;    // of those that completed
  Bytes delivered;  // of all
  TimeSummary fct;
  SlowdownSummary slowdown;
  std::array<SlowdownSummary, kSizeBands.size()> slowdown_by_size{};
};

struct FlowResult {
  RankId source;
  RankId destination;
  FlowRecord record;
  double slowdown = 0;  // 0 for a flow that waits for others, or did not complete
};

struct RequestSummary {
  uint64_t completed = 0;
  TimeSummary latency;
  double share_within_target = 0;
};

struct WorkloadResult {
  Bytes size;                      // of one iteration
  std::optional<Time> completion;  // from its start
  uint32_t iterations_done = 0;
  Time iterating;  // the time that those took
  Time compute;    // in those
  Time settled_iteration;
  // From its start to its end, or to the run's. Nothing if it never started.
  std::optional<double> algbw_bytes_per_s;
  std::optional<double> busbw_bytes_per_s;
  std::optional<double> efficiency;  // or if it used no NIC
  FlowSummary summary;
  RequestSummary requests;
  std::vector<FlowResult> flows;
  // These three are of a job whose ranks follow scripts.
  std::vector<RankTime> ranks;
  Timeline timeline;
  // An iteration of the job alone, where no switch queues and no link fails.
  std::optional<Time> uncongested_iteration;
};

// Counts are sums over ports; the rest are the worst of any one queue.
struct CongestionSummary {
  uint64_t drops = 0;
  uint64_t ecn_marks = 0;
  uint64_t pause_frames = 0;
  double pause_share = 0;
  Bytes queue_peak;
  Time queue_delay_p99;
  uint64_t departures = 0;  // of data packets from switches; with none there is no delay
};

struct ClassResult {
  CongestionSummary congestion;
  // Of data packets, from NIC to NIC.
  Time latency_p50;
  Time latency_p99;
  Time latency_p999;
  Time latency_max;
  uint64_t arrivals = 0;  // of those packets; with none there is no latency
};

struct PortResult {
  PortId port;
  double utilisation;
  CongestionSummary congestion;
};

struct FlowOrigin {
  std::optional<size_t> workload;  // a program under `weir lab exec` has none
  RankId source;
  RankId destination;
};

struct RunResult {
  std::string failure;       // empty if the run is valid
  bool was_stopped = false;  // on purpose, before its workloads were done
  bool is_partial = false;   // stopped by the user, at a time that no scenario gives
  // Of a fast run: the share of the fabric's bytes that did not travel as packets.
  std::optional<double> share_skipped;
  uint64_t queue_pair_errors = 0;
  std::vector<std::string> warnings;
  Time duration;
  FlowSummary flows;
  std::vector<WorkloadResult> workloads;
  CongestionSummary fabric;
  std::vector<ClassResult> classes;
  std::vector<PortResult> ports;  // those that did anything
  uint64_t paused_ports = 0;
  double mean_utilisation = 0;
  double max_utilisation = 0;
  std::array<uint64_t, kDropReasonNames.size()> drops_by_reason{};
  uint64_t cnps = 0;
  uint64_t trims = 0;
  uint64_t data_packet_hops = 0;
  TransportCounters transport;
  std::vector<Storm> storms;
  ControlLog control;
  std::vector<Incident> incidents;
  std::map<QpId, FlowOrigin> origins;  // of the queue pairs that those two name
  QueueSeries queues;
  std::vector<FabricReading> readings;  // under telemetry from switches

  bool valid() const { return failure.empty(); }
};

}  // namespace weir
