// What the programs of the two engines share.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "weir/core/results/progress.h"
#include "weir/formats/run_folder.h"

namespace weir::formats {

// It adds what it knows to the notes.
using Simulate = std::function<RunResult(const Scenario&, const ProgressListener&, RunNotes&)>;

// As a last argument, this makes SIGINT and SIGTERM end the run with a partial result. Without it
// they end the program with none, so a sweep can never store one.
inline constexpr std::string_view kKeepPartial = "--keep-partial";

// The first of the program's `expected` arguments is a folder. This simulates the scenario.yaml
// there, writes the results beside it, and returns the exit status.
int simulator_main(std::span<char*> arguments, size_t expected, EngineKind engine,
                   const Simulate& simulate);

}  // namespace weir::formats
