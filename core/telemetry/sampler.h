#pragma once

#include <map>
#include <set>

#include "weir/core/fabric/watchdog.h"
#include "weir/core/telemetry/telemetry.h"

namespace weir {

// The controller's ceilings that are in force on the hosts.
using FlowLimits = std::map<QpId, Rate>;

// Reads the counters of switches and hosts, as a telemetry agent on each would.
class Sampler {
 public:
  Sampler(const FabricConfig& config, Fabric& fabric, const Watchdog& watchdog);

  // It lasts until the next call.
  const Telemetry& sample(Time now, const FlowLimits& limits);
  // It has become active.
  // Its counts start again from 0.
  void forget(QpId qp) { flow_totals_[qp] = {}; }
  void watch(QpId qp) { newly_active_.push_back(qp); }
  // Only links that a fault names are looked at.
  void expect(const Fault& fault);

 private:
  struct WatchedSwitch {
    const Scheduler* scheduler;
    uint64_t arrivals = 0;
    bool is_stirring = false;
  };

  void read_queues(Time now);
  void read_queue(Time now, QueueSample& totals);
  void read_waits(const EgressQueue& queue, QueueSample& totals, QueueSample& sample) const;
  void read_flows(const FlowLimits& limits);
  // False if it has nothing to report.
  bool read_flow(FlowSample& flow, bool with_path);

  const Policy& policy_;
  Fabric& fabric_;
  const Watchdog& watchdog_;
  const Topology& topology_;
  std::vector<WatchedSwitch> switches_;
  std::vector<uint32_t> switch_of_queue_;
  std::vector<QueueSample> queue_totals_;  // as last read
  std::vector<weir_usage> flow_totals_;    // likewise, by queue pair
  std::vector<QpId> newly_active_;
  std::set<PortId> may_fail_;
  uint64_t routes_version_ = 0;
  Telemetry telemetry_;
};

}  // namespace weir
