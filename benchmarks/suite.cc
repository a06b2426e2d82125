#include "weir/benchmarks/suite.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

namespace weir::bench {
namespace {

// From a sample's start to its change: the interval and the delay, which are equal.
constexpr std::array kSharesOfPhase{0.01, 0.03, 0.1, 0.3, 1.0};

// For each workload, how many others it waits for in a row.
std::vector<size_t> phase_numbers(const Scenario& scenario) {
  std::vector<size_t> phases;
  for (const WorkloadSpec& workload : scenario.workloads) {
    if (!workload.sweep.empty()) return {0};
    phases.push_back(workload.after ? phases[*workload.after] + 1 : 0);
  }
  return phases;
}

// Paths and arrivals go by a workload's place in the list, so the others shrink to a byte each.
Overrides only_phase(const Scenario& scenario, const std::vector<size_t>& phases, size_t kept) {
  Overrides overrides{"expect=null"};
  for (size_t i = 0; i < phases.size(); ++i) {
    if (phases[i] == kept) continue;

    overrides.push_back(fmt::format(
        "workloads.{}={{name: '{}', kind: flows, flows: [{{src: {}, dst: {}, size: 1B}}]}}", i,
        boost::replace_all_copy(scenario.workloads[i].name, "'", "''"),
        scenario.topology.node(0).name, scenario.topology.node(1).name));
  }
  return overrides;
}

void add_phase(Score& total, const Score& phase) {
  total.goals.resize(phase.goals.size());
  for (size_t seed = 0; seed < phase.goals.size(); ++seed) total.goals[seed] += phase.goals[seed];
  total.delay = std::max(total.delay, phase.delay);
  total.pauses = std::max(total.pauses, phase.pauses);
  if (total.failure.empty()) total.failure = phase.failure;
}

std::optional<PhaseStudy> study_phases(experiments::Trials& trials, size_t seeds) {
  const Scenario& scenario = trials.scenario();
  const std::vector<size_t> phases = phase_numbers(scenario);
  const size_t count = std::ranges::max(phases) + 1;
  if (count == 1 || scenario.goal != Scenario().goal) return std::nullopt;
  PhaseStudy study;
  for (size_t phase = 0; phase < count; ++phase) {
    const experiments::Candidate best =
        experiments::search_static(trials, seeds, only_phase(scenario, phases, phase)).front();
    study.best_settings.push_back(experiments::describe(scenario.policy, best));
    add_phase(study.best_of_each, best.score);
  }
  study.mean_length =
      1_us * static_cast<int64_t>(study.best_of_each.goal() / static_cast<double>(count));
  for (const double share : kSharesOfPhase) {
    const Time interval =
        std::max(1_us, 1_us * static_cast<int64_t>(to_us(study.mean_length) * share / 2));
    const Overrides timing{"policy.controller.interval=" + to_string(interval),
                           "policy.controller.delay=auto"};
    const std::vector<Score> scores = trials.score(
        {contenders()[0].overrides + timing, contenders()[1].overrides + timing}, seeds);
    study.delays.push_back({share, scores[0], scores[1]});
  }
  return study;
}

}  // namespace

const std::vector<Contender>& contenders() {
  const auto controller = [](const char* kind, const char* placement, const char* pacing) {
    return Overrides{fmt::format("policy.controller.kind={}", kind),
                     fmt::format("policy.controller.placement={}", placement),
                     fmt::format("policy.controller.pacing={}", pacing)};
  };
  static const std::vector<Contender> all{
      {"adaptive", controller("adaptive", "off", "off")},
      {"all levers", controller("adaptive", "on", "on")},
      {"default", controller("static", "off", "off")},
      {"dcqcn preset",
       controller("static", "off", "off") + Overrides{"policy.controller.preset=dcqcn"}},
      {"stepper", controller("stepper", "off", "off")},
      {"free-buffer", controller("free-buffer", "off", "off")},
      {"placement", controller("static", "on", "off")},
      {"pacing", controller("static", "off", "on")},
  };
  return all;
}

SuiteEntry run_suite_entry(const std::string& name, experiments::Trials& trials, size_t seeds) {
  const experiments::Candidate best = experiments::search_static(trials, seeds).front();
  std::vector<Overrides> variants;
  for (const Contender& contender : contenders()) variants.push_back(contender.overrides);
  return {name,
          trials.scenario().goal,
          experiments::describe(trials.scenario().policy, best),
          best.score,
          trials.score(variants, seeds),
          study_phases(trials, seeds)};
}

}  // namespace weir::bench
