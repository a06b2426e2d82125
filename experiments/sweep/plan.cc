#include "weir/experiments/sweep/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/error.h"
#include "weir/os/wait.h"

namespace weir::experiments {
namespace {

void check_size(const Design& design) {
  auto runs = static_cast<double>(design.runs_of_setting());
  for (const Axis& axis : design.axes) {
    if (std::ranges::count(design.axes, axis.key, &Axis::key) > 1)
      throw InputError(fmt::format("--vary names {} twice; give all its values in one", axis.key));
    runs *= static_cast<double>(axis.values.size());
  }
  if (runs > kMostRuns)
    throw InputError(
        fmt::format("that is {:.0f} runs, and the limit is {}; split the sweep", runs, kMostRuns));
}

void check_each_value_is_used(const Plan& plan) {
  const Design& design = plan.design;
  for (size_t axis = 0; axis < design.axes.size(); ++axis) {
    std::vector<bool> is_used(design.axes[axis].values.size());
    for (size_t i = 0; i < plan.settings.size(); ++i) {
      if (plan.settings[i].refusal.empty()) is_used[design.value_index(i, axis)] = true;
    }
    for (size_t i = 0; i < plan.settings.size(); ++i) {
      if (!is_used[design.value_index(i, axis)]) throw InputError(plan.settings[i].refusal);
    }
  }
}

}  // namespace

size_t Design::settings() const {
  size_t count = 1;
  for (const Axis& axis : axes) count *= axis.values.size();
  return count;
}

size_t Design::value_index(size_t setting, size_t axis) const {
  for (size_t later = axis + 1; later < axes.size(); ++later) setting /= axes[later].values.size();
  return setting % axes[axis].values.size();
}

std::string Design::short_key(size_t axis) const {
  const std::string& key = axes[axis].key;
  for (size_t dot = key.rfind('.'); dot != std::string::npos && dot != 0;
       dot = key.rfind('.', dot - 1)) {
    const auto ends_alike = [&](const Axis& other) { return other.key.ends_with(key.substr(dot)); };
    if (std::ranges::count_if(axes, ends_alike) == 1) return key.substr(dot + 1);
  }
  return key;
}

std::string Design::name_of(size_t setting) const {
  if (is_comparison) return value(setting, 0);
  std::vector<std::string> parts;
  parts.reserve(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis)
    parts.push_back(short_key(axis) + '=' + value(setting, axis));
  return parts.empty() ? "the scenario" : fmt::to_string(fmt::join(parts, ", "));
}

Plan make_plan(Design design, const EngineRequest& engine, const SettingLoader& load) {
  check_size(design);
  Plan plan{std::move(design), {}, {}};
  for (size_t i = 0; i < plan.design.settings(); ++i) {
    os::throw_if_interrupted();
    Plan::Setting& setting = plan.settings.emplace_back();
    std::optional<RunSource> source;
    uint64_t first_seed = 0;
    try {
      const formats::LoadedScenario loaded = load(i);
      source.emplace(loaded, engine);
      first_seed =
          loaded.scenario.seed + (plan.design.has_disjoint_seeds ? i * plan.design.seeds : 0);
      setting.expectations = loaded.scenario.expectations;
      if (plan.design.goal.empty()) plan.design.goal = loaded.scenario.goal;
    } catch (const InputError& error) {
      if (plan.design.axes.empty()) throw;
      setting.refusal = error.what();
    }
    for (size_t run = 0; run < plan.design.runs_of_setting(); ++run) {
      const bool in_lab = run >= plan.design.seeds;
      plan.runs.push_back(source ? source->order(first_seed + run % plan.design.seeds, in_lab)
                                 : RunRequest{"", in_lab, 0, nullptr});
    }
  }
  check_each_value_is_used(plan);
  return plan;
}

}  // namespace weir::experiments
