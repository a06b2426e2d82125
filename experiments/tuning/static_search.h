// The search for the best static policy.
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

struct StaticChoice {
  std::vector<StaticSetting> classes;  // empty: the policy's own thresholds
  std::optional<size_t> dcqcn{};       // among dcqcn_candidates(); nothing: the policy's own
  bool placement = false;
  bool operator==(const StaticChoice&) const = default;
};

// Those of the learning tuner.
struct Levers {
  bool thresholds = true;
  bool nics = true;
  bool paths = true;
};

struct Candidate {
  StaticChoice choice;
  Overrides overrides;
  Score score{};
};

// Overrides that turn the controller and its levers off, and keep the objectives.
Overrides static_controller(const Scenario& scenario);

// On a few seeds it screens the NICs and paths, and then a grid of thresholds under the best of
// those. It takes the best to all the seeds, and goes downhill from the winner. Returns those that
// ran on all the seeds, best first. Throws InputError if no lever can make a difference.
std::vector<Candidate> search_static(Trials& trials, size_t seeds, const Levers& levers);

std::string describe(const Scenario& scenario, const Candidate& candidate);

}  // namespace weir::experiments
