#pragma once

#include <gmock/gmock.h>

#include "support/scenarios.h"
#include "weir/core/telemetry/fabric_view.h"

namespace weir::test {

// Made-up telemetry of a small leaf-spine fabric, a millisecond apart. Its objective allows 100 us,
// which is 1250 KB at 100G, and 1% of the time in pause.
class Rounds : public ::testing::Test {
 protected:
  void SetUp() override { configure({}); }

  virtual void configure(const Overrides& overrides) {
    scenario = scenario_of(R"(topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2}
policy: {classes: [{name: training, ecn: {kmin: 400KB, kmax: 400KB}}], controller: {kind: adaptive, interval: 1ms}}
workloads: [{kind: all-reduce, size: 1MB}])",
                           overrides);
    view.emplace(scenario);
    thresholds = initial_thresholds(scenario.policy.classes[0], 100_Gbps);
    now = Time();
  }

  PortId port(const std::string& name) const {
    for (PortId id = 0; id < scenario.topology.port_count(); ++id) {
      if (scenario.topology.port_name(id) == name) return id;
    }
    throw std::invalid_argument(name);
  }

  // A full link whose packets wait evenly from `least` to `most` of the delay bound.
  QueueSample busy(double least, double most, const std::string& name = "leaf0-h0") const {
    QueueSample sample{.port = port(name),
                       .depth = (1250_KB).scaled(least),
                       .watermark = (1250_KB).scaled(most),
                       .sent = 12400_KB,
                       .packets = 3000};
    sample.marks = sample.watermark > thresholds.kmax ? 100 : 0;
    for (size_t i = 0; i < kWaitEdges.size(); ++i) {
      sample.waited_over[i] = static_cast<uint64_t>(
          3000 * std::clamp((most - kWaitEdges[i]) / (most - least), 0.0, 1.0));
    }
    return sample;
  }

  // The next round. Its samples get the present time and thresholds.
  Telemetry next(std::vector<QueueSample> queues) {
    now += 1_ms;
    for (QueueSample& queue : queues) {
      queue.at = now;
      queue.span = 1_ms;
      queue.thresholds = thresholds;
    }
    return {now, std::move(queues)};
  }

  Scenario scenario;
  std::optional<FabricView> view;
  Thresholds thresholds;
  Time now;
};

}  // namespace weir::test
