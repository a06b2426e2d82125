// Runs variants of a scenario over several seeds, side by side.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "weir/experiments/evidence.h"
#include "weir/experiments/runs/run_store.h"
#include "weir/experiments/runs/simulator.h"
#include "weir/formats/scenario_file.h"

namespace weir::experiments {

using Overrides = std::vector<std::string>;

inline Overrides operator+(Overrides first, const Overrides& then) {
  first.insert(first.end(), then.begin(), then.end());
  return first;
}

// How one variant did.
struct Score {
  std::vector<double> goals;  // the scenario's `minimise`, by seed
  // Means over the seeds, each as a share of its bound, for the class that comes off worst.
  double delay = 0;
  double pauses = 0;
  double drops = 0;
  size_t seeds_met = 0;
  std::string failure;  // of the first run that was not valid, or has no figure for the goal

  std::vector<double> others{};  // the mean of each of Options::also

  double goal() const { return estimate(goals).mean; }
  // None, unless every seed has one.
  std::span<const double> known_goals() const {
    return failure.empty() ? goals : std::span<const double>();
  }
  bool meets_objective() const { return failure.empty() && delay <= 1 && pauses <= 1; }
  // One that meets the objective beats one that does not; and among those, the nearest wins.
  bool beats(const Score& other) const;
};

class Trials {
 public:
  struct Options {
    int jobs = 1;
    EngineRequest engine{};
    bool in_lab = false;
    std::function<void(size_t runs)> on_progress{};
    std::vector<std::string> also{};  // further figures to report
  };

  // Seeds count on from the scenario's own.
  Trials(std::filesystem::path file, Overrides common, Options options);

  formats::LoadedScenario load(const Overrides& variant) const;
  const Scenario& scenario() const { return scenario_; }
  // No run is made twice.
  std::vector<Score> score(const std::vector<Overrides>& variants, size_t seeds);
  // Of the fast runs so far.
  std::vector<double> shares_skipped() const;

 private:
  struct Run {
    double goal = 0;
    double drops = 0;
    // By class, over their bounds. One that sent nothing has no delay.
    std::vector<std::pair<std::optional<double>, double>> delay_and_pauses;
    std::string failure;
    std::optional<double> share_skipped;
    std::vector<double> others{};
  };
  using Key = std::pair<Overrides, size_t>;

  void run_all(const std::vector<Key>& keys);
  Run read(const RunRecord& record) const;

  std::filesystem::path file_;
  std::string text_;
  Overrides common_;
  Options options_;
  Scenario scenario_;
  std::map<Key, Run> runs_;
};

}  // namespace weir::experiments
