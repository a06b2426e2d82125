#pragma once

#include <string>

#include "weir/core/results/result.h"

namespace weir::formats {

// The workloads' timelines and the deepest queues in Chrome's trace-event format, which Perfetto
// opens: a process for each rank, and a thread for each of its streams.
std::string trace_json(const Scenario& scenario, const RunResult& result);

}  // namespace weir::formats
