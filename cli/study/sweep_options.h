// What `weir sweep` and `weir compare` share.
#pragma once

#include "weir/cli/study/trial_options.h"
#include "weir/experiments/runner/sweep.h"

namespace weir::cli {

po::options_description sweep_options(int default_seeds);
// Throws InputError for an option that would have no effect.
experiments::Executor executor_of(const Parsed& parsed);
bool keeps_details(const Parsed& parsed);
// Only if `--keep all` is written out, so that to leave out `--keep summary` remakes nothing.
bool restores_details(const Parsed& parsed);

}  // namespace weir::cli
