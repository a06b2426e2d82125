// Sets each tuner against the best static thresholds, on one scenario at a time.
#pragma once

#include <optional>

#include "weir/experiments/tuning/static_search.h"

namespace weir::bench {

using experiments::Overrides;
using experiments::Score;
using experiments::operator+;

struct Contender {
  std::string name;
  Overrides overrides;
};

// The first two are the adaptive tuner alone, and with both levers.
const std::vector<Contender>& contenders();

struct DelayPoint {
  double share_of_phase;
  Score thresholds_alone;
  Score all_levers;
};

// Of a scenario whose workloads follow each other.
struct PhaseStudy {
  std::vector<std::string> best_settings;
  Score best_of_each;  // each phase run alone under its own best setting, and their times added
  Time mean_length;
  std::vector<DelayPoint> delays;
};

struct SuiteEntry {
  std::string name;
  std::string goal;
  std::string best_setting;
  Score best_static;
  std::vector<Score> scores;  // by contender
  std::optional<PhaseStudy> phases;
};

SuiteEntry run_suite_entry(const std::string& name, experiments::Trials& trials, size_t seeds);

}  // namespace weir::bench
