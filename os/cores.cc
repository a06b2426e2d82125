#include "weir/os/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <future>
#include <string>
#include <vector>

namespace weir::os {
namespace {

constexpr int64_t kAnyNumberOfCores = INT_MAX;

int64_t cores_of_affinity() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                : ::sysconf(_SC_NPROCESSORS_ONLN);
}

// Not every cluster binds a job to the cores that it has granted.
int64_t cores_of_slurm_job() {
  const char* granted = std::getenv("SLURM_CPUS_ON_NODE");
  const int64_t cores = granted == nullptr ? 0 : std::strtol(granted, nullptr, 10);
  return cores > 0 ? cores : kAnyNumberOfCores;
}

// Rounded down, since all of a run's threads wait for one that is throttled.
int64_t quota_of_cgroup(const std::filesystem::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  // For no quota, version 2 has "max" and version 1 has -1.
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? quota / period : kAnyNumberOfCores;
}

int64_t cores_of_cgroups(const std::filesystem::path& root) {
  int64_t cores = kAnyNumberOfCores;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    if (!controllers.empty() && (',' + controllers).append(",").find(",cpu,") == std::string::npos)
      continue;
    // The quota of each group above counts too. A container may have its own group at the top.
    std::filesystem::path group = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    cores = std::min(cores, quota_of_cgroup(group));
    for (const std::filesystem::path& name : std::filesystem::path(path).relative_path())
      cores = std::min(cores, quota_of_cgroup(group /= name));
  }
  return cores;
}

}  // namespace

int usable_cores(const std::filesystem::path& root) {
  return static_cast<int>(std::max<int64_t>(
      1, std::min({cores_of_affinity(), cores_of_slurm_job(), cores_of_cgroups(root)})));
}

void for_each_on_all_cores(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t own = next++; own < count; own = next++) work(own);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, static_cast<size_t>(usable_cores())))
    helpers.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace weir::os
