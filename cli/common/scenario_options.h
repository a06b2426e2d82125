// The options that every command which runs a scenario shares.
#pragma once

#include <filesystem>

#include "weir/cli/common/command.h"
#include "weir/formats/scenario_file.h"

namespace weir::cli {

po::options_description override_options();
void add_fast_option(po::options_description& options);
// With --seed and --fast each turned into a --set.
Arguments overrides_of(const Parsed& parsed);

po::options_description scenario_options();
formats::LoadedScenario load_scenario(const Parsed& parsed);
std::filesystem::path output_folder(const Parsed& parsed);

}  // namespace weir::cli
