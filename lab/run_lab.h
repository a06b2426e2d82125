#pragma once

#include <filesystem>
#include <map>

#include "weir/core/run.h"

namespace weir::lab {

// A shell command that runs while virtual time stands still. It can use OVS's tools on the lab's
// switches and enter its namespaces, and what it changes is in force when time goes on.
struct Intervention {
  Time at;
  std::string command;
};

struct LabOptions {
  std::filesystem::path scenario_file;  // the same scenario, for the controller to read
  std::optional<std::filesystem::path> capture_folder;
  std::vector<Intervention> interventions;
  Time restart_after = 1_ms;  // of a controller or an OVSDB server that has died
  ProgressListener on_progress;
};

struct LabOutcome {
  RunResult result;
  std::map<std::string, std::string> versions;
  std::map<std::string, uint64_t> counters;  // of the work that OVS and the kernel did
};

// Builds a lab, runs the scenario in it and removes it. A failure once traffic has started gives a
// result that is not valid; one before that throws.
LabOutcome run_lab(const Scenario& scenario, const LabOptions& options);

}  // namespace weir::lab
