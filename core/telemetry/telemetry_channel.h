#pragma once

#include <deque>
#include <map>

#include "weir/core/config/fault.h"
#include "weir/core/random.h"
#include "weir/core/telemetry/telemetry.h"
#include "weir/core/topology/fabric_config.h"

namespace weir {

// The way from the switches to the controller, on which a scenario's faults lose and delay samples.
// Counters go on counting, so what a lost sample held comes with the next, over a longer span.
class TelemetryChannel {
 public:
  TelemetryChannel(const FabricConfig& config, uint64_t seed) : config_(config), seed_(seed) {}

  // It lasts until the next call, or as long as `sampled`.
  const Telemetry& pass(const Telemetry& sampled);
  void expect(Time last_read, const Fault& fault);
  void forget(const Fault& fault);

 private:
  struct Report {
    Time arrival;
    Time from;

    std::vector<QueueSample> queues;
  };
  struct Source {
    std::vector<const Fault*> faults;
    RandomStream draws;
    std::vector<QueueSample> unread{};
    Time last_read{};
    std::deque<Report> under_way{};
  };

  static void report(Time now, Source& source);

  const FabricConfig& config_;
  uint64_t seed_;
  std::map<NodeId, Source> sources_;  // the switches that have faults
  Telemetry delivered_;
};

}  // namespace weir
