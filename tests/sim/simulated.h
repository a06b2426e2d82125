#pragma once

#include <gmock/gmock.h>

#include "support/scenarios.h"
#include "weir/core/fabric/transport_kinds.h"
#include "weir/ns3-scenarios/simulate.h"
#include "weir/sim/simulate.h"

namespace weir::test {

inline RunResult attempt(const std::string& yaml, const Overrides& overrides = {}) {
  const Scenario scenario = scenario_of(yaml, overrides);
  return is_built_in(scenario.transport.kind) ? sim::simulate_natively(scenario).result
                                              : sim::simulate(scenario);
}

inline RunResult simulated(const std::string& yaml, const Overrides& overrides = {}) {
  RunResult result = attempt(yaml, overrides);
  EXPECT_EQ(result.failure, "");
  return result;
}

inline double completion_us(const RunResult& result, size_t workload = 0) {
  return to_us(result.workloads.at(workload).completion.value());
}

inline double efficiency(const RunResult& result, size_t workload = 0) {
  return result.workloads.at(workload).efficiency.value();
}

inline uint64_t drops(const RunResult& result, DropReason reason) {
  return result.drops_by_reason[static_cast<size_t>(reason)];
}

}  // namespace weir::test
