#pragma once

#include "weir/lab/lab_options.h"
#include "weir/lab/state/lab_folder.h"

namespace weir::lab {

// Builds a lab, runs the scenario in it and removes it. `resolved` is the scenario as text. A
// failure once traffic has started gives a result that is not valid; one before that throws.
LabOutcome run_lab(const Scenario& scenario, const std::string& resolved, const LabFolder& folder,
                   const LabOptions& options);

}  // namespace weir::lab
