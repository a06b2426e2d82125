// What would help, given how a run was set up. It never names a setting that is already on, or that
// the scenario would refuse.
#pragma once

#include <string>
#include <vector>

#include "weir/core/telemetry/root_cause.h"
#include "weir/formats/results/metrics.h"

namespace weir::experiments {

// What incidents.json says of one, less its lists.
struct IncidentFacts {
  Cause cause;
  std::string port;
  std::string peer;
  std::string traffic_class;
  size_t most_flows;
  double peak_bytes;
  double utilisation;
  double paused_share;
  uint64_t marks;
  uint64_t drops;
  bool has_paused_others;
  std::vector<std::string> workloads;  // of its flows
};

struct Diagnosis {
  std::string what;
  std::string remedy;
};

// Throws InputError if the scenario has no such port or class.
Diagnosis diagnose(const IncidentFacts& incident, const Scenario& scenario,
                   const formats::Metrics& run);

// What cost a run time and need form no queue: drops by their reason, and a window that is too
// small for the path. Empty if there is none.
std::string explain_losses(const Scenario& scenario, const formats::Metrics& run);

}  // namespace weir::experiments
