// Tells the user how a run, a comparison or a sweep went.
#pragma once

#include "weir/experiments/verdict.h"
#include "weir/formats/run_folder.h"

namespace weir::cli {

experiments::Verdict judge(const std::vector<formats::StoredRun>& runs, const Scenario& scenario);
// Prints it, and gives the exit status.
ExitStatus print_verdict(const experiments::Verdict& verdict, const std::filesystem::path& where);
// The same, after the figures.
ExitStatus print_results(const std::vector<formats::StoredRun>& runs,
                         const experiments::Verdict& verdict, const std::filesystem::path& where);

}  // namespace weir::cli
