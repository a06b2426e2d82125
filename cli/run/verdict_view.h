// Tells the user how a run, a comparison or a sweep went.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weir/experiments/verdict.h"
#include "weir/formats/run_folder.h"

namespace weir::cli {

experiments::Verdict judge(const std::vector<formats::StoredRun>& runs, const Scenario& scenario);

// Prints the answer with its problems, then the tables, the warnings, and last where to look next.
// What is empty is left out. Gives the exit status.
ExitStatus print_verdict(const experiments::Verdict& verdict,
                         const std::vector<std::string>& tables, const std::string& next);

// The same, for a run or a pair. `where` is its result.json or its report, and empty if it was not
// kept.
ExitStatus print_results(const std::vector<formats::StoredRun>& runs,
                         const experiments::Verdict& verdict, const std::filesystem::path& where,
                         const std::string& printed_by_hosts = "");

// "`weir report out`", fit to be pasted into a shell.
std::string command_to_try(const std::string& verb, const std::vector<std::string>& arguments);

}  // namespace weir::cli
