// The search for the best static thresholds.
#pragma once

#include "weir/experiments/tuning/trials.h"

namespace weir::experiments {

// For one class. Thresholds are times of each link, so that one setting serves every rate.
struct StaticSetting {
  Time kmin;
  Time kmax;
  double pmax = 1;
  double alpha = 0;
  bool operator==(const StaticSetting&) const = default;
};

struct Candidate {
  std::vector<StaticSetting> settings;  // by class
  Overrides overrides;
  Score score{};
};

// Overrides that turn the controller and its levers off, and keep the objectives.
Overrides static_controller(const Scenario& scenario);

// Screens a grid on a few seeds, takes the best of it to all of them, and goes downhill from the
// winner, class by class. Returns those that ran on all the seeds, best first. `narrowed` is added
// to every variant. Throws InputError if no class has thresholds that matter.
std::vector<Candidate> search_static(Trials& trials, size_t seeds, const Overrides& narrowed = {});

std::string describe(const Policy& policy, const Candidate& candidate);

}  // namespace weir::experiments
