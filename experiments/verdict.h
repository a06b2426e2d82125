#pragma once

#include <span>

#include "weir/core/error.h"
#include "weir/formats/results/metrics.h"

namespace weir::experiments {

struct Verdict {
  ExitStatus status = ExitStatus::done;
  std::string sentence{};
  std::vector<std::string> problems{};
  std::vector<std::string> warnings{};
  // Whether the sentence has bad or missing news that the status does not count.
  bool has_caveat = false;
};

// Of one run, or of a simulation and then its lab: did each finish, meet the scenario's
// expectations and its classes' objectives, and agree with the other? The first sentence has all
// that went wrong.
Verdict judge(const std::vector<const formats::Metrics*>& runs,
              std::span<const Expectation> expectations,
              std::span<const TrafficClass> classes = {});
// Also says how far the first run is from the log that its scenario was imported from.
Verdict judge(const std::vector<const formats::Metrics*>& runs, const Scenario& scenario);
// For a simulation that was to be paired, and whose lab gave no result.
void add_missing_lab(Verdict& verdict, const std::string& why);

}  // namespace weir::experiments
