// Where the time of an iteration went, and which ranks and links held it up.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "weir/core/results/result.h"

namespace weir {

inline constexpr size_t kSlowestNamed = 5;

// The mean over the job's ranks and over the iterations that ended; nothing if none did.
std::optional<RankTime> mean_iteration(const WorkloadResult& workload);
// The mean iteration less the uncongested one. It lies within the parts of mean_iteration().
std::optional<Time> time_lost_to_congestion(const WorkloadResult& workload);

// One that computes for longer than the rest of its job, which so waits for it.
struct SlowRank {
  size_t workload;
  RankId rank;
  Time compute;  // in an iteration
  double over_mean;
};
// Of each workload in turn, the slowest first. None of a job whose ranks are alike.
std::vector<SlowRank> slowest_ranks(const RunResult& run);
// The ports at which data waited longest, the slowest first. None on an idle fabric.
std::vector<const PortResult*> slowest_links(const Scenario& scenario, const RunResult& run);

}  // namespace weir
