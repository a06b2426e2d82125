// Sets each tuner against the best static thresholds, on one scenario at a time.
#pragma once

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

struct SuiteEntry {
  std::string name;
  std::string goal;
  std::string best_setting;
  Score best_static;
  std::vector<Score> scores;  // by contender
};

SuiteEntry run_suite_entry(const std::string& name, experiments::Trials& trials, size_t seeds);

}  // namespace weir::bench
