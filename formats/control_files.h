// The controller's logs and the incidents of a run, as the files of a run folder.
#pragma once

#include "weir/core/results/result.h"

namespace weir::formats {

std::string decisions_csv(const Scenario& scenario, const RunResult& result);
std::string flow_decisions_csv(const Scenario& scenario, const RunResult& result);
std::string nic_decisions_csv(const Scenario& scenario, const RunResult& result);
std::string learning_csv(const RunResult& result);
std::string alarms_csv(const RunResult& result);
std::string incidents_json(const Scenario& scenario, const RunResult& result);

}  // namespace weir::formats
