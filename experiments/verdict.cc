#include "weir/experiments/verdict.h"

#include <fmt/format.h>

#include "weir/experiments/figures.h"

namespace weir::experiments {
namespace {

using formats::Metrics;

bool holds(const Expectation& expectation, double value) {
  switch (expectation.relation) {
    case Expectation::Relation::below:
      return value < expectation.bound;
    case Expectation::Relation::at_most:
      return value <= expectation.bound;
    case Expectation::Relation::at_least:
      return value >= expectation.bound;
    case Expectation::Relation::above:
      return value > expectation.bound;
    case Expectation::Relation::equal:
      break;
  }
  return value == expectation.bound;
}

void check_expectations(const Metrics& run, std::span<const Expectation> expectations,
                        std::vector<std::string>& problems) {
  for (const Expectation& expectation : expectations) {
    const std::optional<double> value = run.value(expectation.metric);
    if (value && holds(expectation, *value)) continue;
    problems.push_back(fmt::format("{} is {} in the {}, and was expected to be {}",
                                   expectation.metric, value ? fmt::to_string(*value) : "undefined",
                                   backend_title(run), expectation.text));
  }
}

void check_agreement(const Metrics& sim, const Metrics& lab, std::vector<std::string>& problems) {
  for (const Figure& figure : headline_figures(sim)) {
    if (figure.agrees(sim, lab)) continue;
    problems.push_back(fmt::format("{}, {}: {} in the lab and {} in the simulation", figure.group,
                                   figure.label, figure.show(lab), figure.show(sim)));
  }
}

}  // namespace

Verdict judge(const std::vector<const Metrics*>& runs, std::span<const Expectation> expectations) {
  Verdict verdict;
  const auto concluded = [&](ExitStatus status, const char* sentence) {
    if (verdict.problems.empty()) return false;
    verdict.status = status;
    verdict.sentence = sentence;
    return true;
  };
  for (const Metrics* run : runs) {
    for (const std::string& warning : run->warnings()) {
      verdict.warnings.push_back(fmt::format("{}: {}", backend_title(*run), warning));
    }
    if (!run->failure().empty()) {
      verdict.problems.push_back(fmt::format("{}: {}", backend_title(*run), run->failure()));
    }
  }
  if (concluded(ExitStatus::run_failed, "The run failed.")) return verdict;

  const bool paired = runs.size() == 2;
  if (paired) check_agreement(*runs[0], *runs[1], verdict.problems);
  const bool agree = verdict.problems.empty();
  for (const Metrics* run : runs) check_expectations(*run, expectations, verdict.problems);
  if (concluded(ExitStatus::check_failed,
                agree ? "An expectation was not met." : "Simulation and lab disagree.")) {
    return verdict;
  }
  verdict.sentence =
      fmt::format("{}{}.",
                  paired ? "Simulation and lab agree"
                         : fmt::format("The {} finished", backend_title(*runs.front())),
                  expectations.empty() ? "" : ", and every expectation is met");
  return verdict;
}

}  // namespace weir::experiments
