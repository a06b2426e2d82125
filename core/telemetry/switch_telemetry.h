#pragma once

#include "weir/core/immovable.h"
#include "weir/core/telemetry/counter_differ.h"
#include "weir/core/telemetry/counter_poller.h"

namespace weir {

// A run's `telemetry: switch`: the model's counters, read and differenced as a real fabric's are.
class SwitchTelemetry : Immovable {
 public:
  // Of queues and flows. A run keeps its first readings up to this.
  static constexpr size_t kMostRecorded = 250'000;

  SwitchTelemetry(const FabricConfig& config, Fabric& fabric, const Watchdog& watchdog,
                  uint64_t seed);

  // It lasts until the next call. Its flows have the numbers of their queue pairs.
  const Telemetry& sample(Time now);
  const FabricReading& reading() const { return reading_; }
  const std::vector<FabricReading>& recording() const { return recording_; }
  CounterPoller& poller() { return poller_; }
  // For a flow that a controller knows only from sFlow. False if no queue pair fits it.
  bool find_queue_pair(FlowSample& flow);

 private:
  using Connection = std::tuple<PortId, PortId, uint16_t>;

  FabricView view_;
  Fabric& fabric_;
  CounterPoller poller_;
  CounterDiffer differ_;
  FabricReading reading_;
  Telemetry telemetry_;
  std::vector<FabricReading> recording_;
  size_t recorded_ = 0;
  std::map<Connection, QpId> queue_pairs_;
};

}  // namespace weir
