#pragma once

#include "weir/experiments/verdict.h"
#include "weir/formats/run_folder.h"

namespace weir::experiments {

// One page that needs no network, for a simulation alone or followed by its lab.
std::string html_report(const std::string& title, const std::vector<formats::StoredRun>& runs,
                        const Verdict& verdict);

}  // namespace weir::experiments
