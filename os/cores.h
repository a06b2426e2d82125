#pragma once

#include <filesystem>

namespace weir::os {

// How many cores this process can keep busy, which is at least one. Its affinity, its cgroups' CPU
// quotas and its Slurm job each set a limit. /proc and /sys are looked for under `root`.
int usable_cores(const std::filesystem::path& root = "/");

}  // namespace weir::os
