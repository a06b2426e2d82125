#include "weir/benchmarks/suite.h"

#include <fmt/format.h>

namespace weir::bench {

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
  const experiments::Candidate best =
      experiments::search_static(trials, seeds, {.nics = false, .paths = false}).front();
  std::vector<Overrides> variants;
  for (const Contender& contender : contenders()) variants.push_back(contender.overrides);
  return {name, trials.scenario().goal, experiments::describe(trials.scenario(), best), best.score,
          trials.score(variants, seeds)};
}

}  // namespace weir::bench
