// A run against the log of nccl-tests that its scenario was imported from.
#pragma once

#include <span>
#include <string>

#include "weir/core/workload/workload_spec.h"
#include "weir/formats/results/metrics.h"

namespace weir::experiments {

// Sentences to add to a verdict. Empty unless a size that ran was measured.
std::string describe_error_against_log(const formats::Metrics& run,
                                       std::span<const WorkloadSpec> workloads);

}  // namespace weir::experiments
