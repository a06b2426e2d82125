// The folder that a run's -o names.
#pragma once

#include <filesystem>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/formats/run_folder.h"
#include "weir/os/output.h"

namespace weir::cli {

// The files of one backend's run in the subfolder `place`, with or without captures of its links.
std::vector<std::filesystem::path> run_files(const Scenario& scenario,
                                             const std::filesystem::path& place = "",
                                             bool is_captured = false);

// For a run that will write the `planned` files, in place of all earlier runs and their reports.
// Throws InputError.
os::OutputFolder run_output(const std::filesystem::path& folder,
                            const std::vector<std::filesystem::path>& planned, os::Force force);

// Publishes the one run in `staged`, and returns where it is. A partial run does not take the place
// of a finished one, but goes into its subfolder partial/.
std::filesystem::path publish_run(os::OutputFolder& staged, const formats::Metrics& run,
                                  const std::filesystem::path& output, os::Force force);

void warn_of_changed_files(const std::vector<formats::StoredRun>& runs);

}  // namespace weir::cli
