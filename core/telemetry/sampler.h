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
  Sampler(const FabricConfig& config, Fabric& fabric, const Watchdog& watchdog,
          const Engine& engine);

  // It lasts until the next call.
  const Telemetry& sample(Time now, const FlowLimits& limits);
  // It has become active.
  void watch(QpId qp) { newly_active_.push_back(qp); }
  // Only links that a fault names are looked at.
  void expect(const Fault& fault);

 private:
  void read_queues(Time now);
  void read_queue(Time now, QueueSample& totals);
  void read_waits(const EgressQueue& queue, QueueSample& totals, QueueSample& sample) const;
  void read_flows(const FlowLimits& limits);
  // False if it has nothing to report.
  bool read_flow(FlowSample& flow, bool with_path);

  const Policy& policy_;
  Fabric& fabric_;
  const Watchdog& watchdog_;
  const Engine& engine_;
  std::vector<QueueSample> queue_totals_;  // as last read
  std::vector<weir_usage> flow_totals_;    // likewise, by queue pair
  std::vector<QpId> newly_active_;
  std::set<PortId> may_fail_;
  uint64_t packets_at_last_sample_ = 0;
  uint64_t routes_version_ = 0;
  Telemetry telemetry_;
};

}  // namespace weir
