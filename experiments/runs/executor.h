#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "weir/experiments/runs/run_request.h"
#include "weir/experiments/runs/run_store.h"

namespace weir::experiments {

struct RunListener {
  std::function<void(const std::string& key)> on_end = [](const std::string&) {};
  // Now and then: what the rest are waiting for, which may be nothing.
  std::function<void(const std::string& state)> on_wait = [](const std::string&) {};
  // Now and then, if that is known: how many runs' worth of work those under way have done.
  std::function<void(double runs)> on_progress = [](double) {};
};

// Returns once the store has each run, or the record of its crash.
using Executor = std::function<void(const RunStore&, std::vector<RunRequest>, const RunListener&)>;

// On this machine, `jobs` at a time. Runs that are made side by side share its cores.
Executor local_executor(int jobs);
// As many as the cores have room for, if each has these threads.
int jobs_that_fit(std::optional<int> threads);

}  // namespace weir::experiments
