#pragma once

#include <functional>

#include "weir/experiments/runs/run_request.h"
#include "weir/experiments/sweep/axis.h"

namespace weir::experiments {

// What a sweep asks. A comparison is a sweep whose one axis is the policy or the variant.
struct Design {
  std::string title;
  std::vector<Axis> axes;
  size_t seeds = 1;
  bool is_comparison = false;
  bool is_paired = false;  // each run is also made in the lab
  bool has_disjoint_seeds = false;
  std::string goal{};    // the metric to minimise
  std::string stress{};  // what a comparison has added to the job, in words

  // A setting is a value of each axis. The last axis changes fastest.
  size_t settings() const;
  bool has_variants() const { return is_comparison && axes.front().key == "variant"; }
  size_t value_index(size_t setting, size_t axis) const;
  const std::string& value(size_t setting, size_t axis) const {
    return axes[axis].values[value_index(setting, axis)];
  }
  // For people: "kmin=100KB, pmax=0.2", or a policy's name.
  std::string name_of(size_t setting) const;
  // As much of the end of an axis's key as tells it from the others.
  std::string short_key(size_t axis) const;
  // Runs go by setting, then backend, then seed.
  size_t runs_of_setting() const { return seeds * (is_paired ? 2 : 1); }
};

struct Plan {
  struct Setting {
    std::string refusal;  // why it is not a valid scenario; its runs then have no key
    std::vector<Expectation> expectations;
  };

  Design design;
  std::vector<Setting> settings;
  std::vector<RunRequest> runs;
};

// Gives a setting's scenario, or throws InputError.
using SettingLoader = std::function<formats::LoadedScenario(size_t setting)>;

// Some settings may be invalid, as where Kmin is above Kmax. Throws InputError if a value is of no
// use in any, or if there are too many runs.
Plan make_plan(Design design, const EngineRequest& engine, const SettingLoader& load);

}  // namespace weir::experiments
