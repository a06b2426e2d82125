// What the commands that make many runs have in common.
#pragma once

#include "weir/cli/common/scenario_options.h"
#include "weir/cli/run/engine_options.h"
#include "weir/experiments/tuning/trials.h"

namespace weir::cli {

// --seed, --set, --seeds, --jobs, --engine and --threads.
po::options_description trial_options(int default_seeds);
size_t seed_count(const Parsed& parsed);
int job_count(const Parsed& parsed);
// On a terminal, it counts the runs after `title`.
experiments::Trials::Options trial_settings(const Parsed& parsed, const std::string& title);

}  // namespace weir::cli
