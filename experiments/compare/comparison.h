// Each policy against the first.
#pragma once

#include "weir/experiments/sweep/summary.h"

namespace weir::experiments {

struct Contrast {
  size_t setting;
  // The goal's first; none if either policy has a run that failed.
  std::vector<Difference> differences;
  std::string sentence{};

  // 1 if that one of them is better, -1 if it is worse, and otherwise 0.
  int merit(size_t place) const {
    return differences[place].sign() * (place == 0 ? -1 : differences[place].figure.better_way);
  }
  Finding of_goal() const {
    return differences.empty() ? Finding::no_figure : differences[0].finding;
  }
};

struct Comparison {
  std::vector<Contrast> contrasts;
  Verdict verdict;
};

bool did_frames_cross_the_lab(const SweepResults& results);
// All of its intervals hold together with 95% confidence: half of the risk is shared among the
// goal's, and half among the rest.
Comparison compare_policies(const SweepResults& results);
// With the headings first.
std::vector<std::vector<std::string>> contrast_rows(const Design& design, const Contrast& contrast);

}  // namespace weir::experiments
