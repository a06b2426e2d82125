#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>

namespace weir::os {

// How many cores this process can keep busy, which is at least one. Its affinity, its cgroups' CPU
// quotas and its Slurm job each set a limit. /proc and /sys are looked for under `root`.
int usable_cores(const std::filesystem::path& root = "/");

// Calls `work` with each number below `count`, in no order. Passes on what it throws.
void for_each_on_all_cores(size_t count, const std::function<void(size_t)>& work);

}  // namespace weir::os
