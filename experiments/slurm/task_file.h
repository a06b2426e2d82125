// The runs of one task of a job array. The file is STORE/.slurm/BATCH/N.json.
#pragma once

#include "weir/experiments/runs/executor.h"

namespace weir::experiments {

void write_task(const std::filesystem::path& file, const RunStore& store,
                const std::vector<const RunRequest*>& orders);
// None if it cannot be read.
std::vector<std::string> keys_of_task(const std::filesystem::path& file);
// On a node: makes those that the store lacks, so a task that was pre-empted goes on where it was.
// It keeps to the cores of its job.
void run_task(const std::filesystem::path& file);

}  // namespace weir::experiments
