#include "weir/core/telemetry/control_log.h"

#include <utility>

namespace weir {

void ControlLog::add_alerts(const Plan& plan) {
  for (const Alert& alert : plan.alerts) {
    if (alert.raised) ++alerts_raised;
    if (alerts.size() < kMostRows) alerts.push_back(alert);
  }
  if (keeps_changes && remarks.size() < kMostRows)
    remarks.insert(remarks.end(), plan.remarks.begin(), plan.remarks.end());
}

void ControlLog::add_changes(Plan plan) {
  for (ThresholdChange& change : plan.thresholds) {
    ++by_outcome[static_cast<size_t>(change.outcome)];
    if (change.outcome == Outcome::applied) ++threshold_changes;
    if (keeps_changes && thresholds.size() < kMostRows) thresholds.push_back(std::move(change));
  }
  for (FlowChange& change : plan.flows) {
    ++by_outcome[static_cast<size_t>(change.outcome)];
    if (change.outcome == Outcome::applied && change.moves()) ++moves;
    if (change.outcome == Outcome::applied && change.paces()) ++paces;
    if (keeps_changes && flows.size() < kMostRows) flows.push_back(std::move(change));
  }
  for (NicChange& change : plan.nics) {
    ++by_outcome[static_cast<size_t>(change.outcome)];
    if (change.outcome == Outcome::applied) ++nic_changes;
    if (keeps_changes && nics.size() < kMostRows) nics.push_back(std::move(change));
  }
}

}  // namespace weir
