// --engine and --threads.
#pragma once

#include "weir/cli/common/command.h"
#include "weir/experiments/runs/simulator.h"

namespace weir::cli {

// `usual_engine` completes the help's "by default".
void add_engine_options(po::options_description& options,
                        const std::string& usual_engine = "native, unless the transport is tcp");
experiments::EngineRequest engine_request(const Parsed& parsed);

}  // namespace weir::cli
