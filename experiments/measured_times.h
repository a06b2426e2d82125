// A run against the log of nccl-tests that its scenario was imported from.
#pragma once

#include <span>

#include "weir/core/workload/workload_spec.h"
#include "weir/experiments/verdict.h"

namespace weir::experiments {

// Adds a sentence, if any size that ran was measured.
void add_error_against_log(Verdict& verdict, const formats::Metrics& run,
                           std::span<const WorkloadSpec> workloads);

}  // namespace weir::experiments
