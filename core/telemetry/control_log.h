#pragma once

#include <algorithm>

#include "weir/core/telemetry/plan.h"

namespace weir {

// What a controller did in a run. It counts everything, and keeps the first rows of each kind.
struct ControlLog {
  static constexpr size_t kMostRows = 50'000;

  // With its remarks.
  void add_alerts(const Plan& plan);
  void add_changes(Plan plan);
  bool is_cut_short() const {
    return std::max({thresholds.size(), flows.size(), nics.size(), alerts.size()}) == kMostRows;
  }

  bool keeps_changes = true;  // or only counts them
  uint64_t rounds = 0;
  // These four count what was applied.
  uint64_t threshold_changes = 0;
  uint64_t moves = 0;
  uint64_t paces = 0;
  uint64_t nic_changes = 0;
  std::array<uint64_t, kOutcomeNames.size()> by_outcome{};
  uint64_t alerts_raised = 0;
  std::vector<ThresholdChange> thresholds;
  std::vector<FlowChange> flows;
  std::vector<NicChange> nics;
  std::vector<Alert> alerts;
  std::vector<Remark> remarks;
};

}  // namespace weir
