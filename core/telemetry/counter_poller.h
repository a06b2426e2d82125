#pragma once

#include <deque>
#include <map>

#include "weir/core/config/fault.h"
#include "weir/core/fabric/watchdog.h"
#include "weir/core/telemetry/readings.h"

namespace weir {

// Reads the model as SONiC polls a chip: totals each round, watermarks once a second, and a sample
// of the packets that come in. A scenario's faults lose, delay, omit and reset these.
class CounterPoller {
 public:
  CounterPoller(const FabricConfig& config, Fabric& fabric, const Watchdog& watchdog,
                uint64_t seed);

  FabricReading poll(Time now);
  void expect(const Fault& fault);
  void forget(const Fault& fault);
  // Its counts start again from 0.
  void forget(QpId qp) { usage_[qp] = {}; }

 private:
  struct PolledQueue {
    std::array<uint64_t, kGrowingCounters> offsets{};
    Bytes watermark{};
  };
  struct PolledSwitch {
    RandomStream draws;
    std::vector<PolledQueue> queues;
    std::map<std::pair<FlowKey, uint32_t>, FlowReading> flows{};  // by key and ingress
    std::map<const Fault*, bool> has_struck{};
    std::deque<std::pair<Time, SwitchReading>> under_way{};
  };

  void sample_flows(FabricReading& reading);
  void sample_flow(QpId qp, uint64_t bytes);
  SwitchReading read_switch(Time now, NodeId node, bool with_watermarks);
  QueueReading read_queue(Time now, PortId id, Priority priority) const;
  static void spoil(Time now, PolledSwitch& polled, SwitchReading& reading);
  static std::optional<SwitchReading> deliver(Time now, PolledSwitch& polled,
                                              SwitchReading reading);

  const FabricConfig& config_;
  const Topology& topology_;
  Fabric& fabric_;
  const Watchdog& watchdog_;
  std::vector<PolledSwitch> switches_;
  std::vector<weir_usage> usage_;  // by queue pair, as last read
  Time next_watermarks_;
};

}  // namespace weir
