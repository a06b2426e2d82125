#pragma once

#include "weir/core/telemetry/incident_log.h"
#include "weir/experiments/counters/observed_fabric.h"

namespace weir::experiments {

// Finds the incidents in saved counters, by the same search as in a run.
class CounterAnalysis : Immovable {
 public:
  // Throws InputError if they mix recordings with totals.
  explicit CounterAnalysis(formats::dumps::SavedCounters saved);

  const formats::dumps::SavedCounters& saved() const { return saved_; }
  const ObservedFabric& fabric() const { return fabric_; }
  // Then no time and no share of a link is known.
  bool has_only_totals() const { return has_only_totals_; }
  const std::vector<Incident>& incidents() const { return incidents_; }
  // Of a recording.
  const std::vector<Telemetry>& rounds() const { return rounds_; }

 private:
  void follow_recording();
  Telemetry totals() const;

  formats::dumps::SavedCounters saved_;
  ObservedFabric fabric_;
  bool has_only_totals_;
  std::vector<Telemetry> rounds_;
  std::vector<Incident> incidents_;
};

}  // namespace weir::experiments
