#include "weir/experiments/runs/scenario_code.h"

#include <fmt/format.h>

namespace weir::experiments {

std::vector<std::string> code_run_by(const Scenario& scenario) {
  std::vector<std::string> code;
  if (const ControllerSettings& controller = scenario.policy.controller;
      controller.kind == ControllerKind::external) {
    code.push_back(fmt::format("the tuner `{}`, in {}", fmt::join(controller.external.command, " "),
                               controller.external.folder));
  }
  if (const OwnAlgorithm* own = scenario.policy.own_algorithm())
    code.push_back(fmt::format("the rate control {}, whose text is in the scenario", own->file));
  for (const WorkloadSpec& spec : scenario.workloads) {
    if (spec.pattern->commands() != nullptr)
      code.push_back(fmt::format("the commands of workload '{}'", spec.name));
  }
  return code;
}

}  // namespace weir::experiments
