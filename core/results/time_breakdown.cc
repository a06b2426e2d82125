#include "weir/core/results/time_breakdown.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace weir {
namespace {

// Less than these holds nothing up. Even on an idle fabric a frame can wait for a few others.
constexpr double kLeastOverMean = 1.01;
constexpr double kLeastPauseShare = 0.001;
constexpr Bytes kHarmlessBacklog = 40_KB;

// Equals stay in their order.
template <class Item, class Slowness>
void keep_slowest(std::vector<Item>& items, Slowness slowness) {
  std::ranges::stable_sort(items, std::greater<>(), slowness);
  if (items.size() > kSlowestNamed) items.erase(items.begin() + kSlowestNamed, items.end());
}

}  // namespace

std::optional<RankTime> mean_iteration(const WorkloadResult& workload) {
  const auto samples = std::ssize(workload.ranks) * workload.iterations_done;
  if (samples == 0) return std::nullopt;
  // A sum over many ranks of a long run would not fit in a Time.
  const auto mean = [&](const auto& part) {
    __int128 sum = 0;
    for (const RankTime& rank : workload.ranks) sum += std::invoke(part, rank).count();
    return Time(static_cast<int64_t>(sum / samples));
  };
  RankTime time{.compute = mean(&RankTime::compute), .bubble = mean(&RankTime::bubble)};
  for (size_t kind = 0; kind < time.exposed.size(); ++kind)
    time.exposed[kind] = mean([&](const RankTime& rank) { return rank.exposed[kind]; });
  return time;
}

std::optional<Time> time_lost_to_congestion(const WorkloadResult& workload) {
  if (!workload.uncongested_iteration || workload.iterations_done == 0) return std::nullopt;
  return std::max(Time(),
                  workload.iterating / workload.iterations_done - *workload.uncongested_iteration);
}

std::vector<SlowRank> slowest_ranks(const RunResult& run) {
  std::vector<SlowRank> all;
  for (size_t i = 0; i < run.workloads.size(); ++i) {
    const WorkloadResult& workload = run.workloads[i];
    const std::optional<RankTime> mean = mean_iteration(workload);
    if (!mean || mean->compute == Time()) continue;
    std::vector<SlowRank> slow;
    for (const RankTime& rank : workload.ranks) {
      const Time compute = rank.compute / workload.iterations_done;
      if (const double over_mean = compute.over(mean->compute); over_mean > kLeastOverMean)
        slow.push_back({i, rank.rank, compute, over_mean});
    }
    keep_slowest(slow, &SlowRank::compute);
    all.insert(all.end(), slow.begin(), slow.end());
  }
  return all;
}

std::vector<const PortResult*> slowest_links(const Scenario& scenario, const RunResult& run) {
  std::vector<const PortResult*> slow;
  for (const PortResult& port : run.ports) {
    const CongestionSummary& found = port.congestion;
    const Rate rate = scenario.topology.port(port.port).link.rate;
    if (found.queue_delay_p99 > time_to_send(kHarmlessBacklog, rate) ||
        found.pause_share >= kLeastPauseShare || found.drops > 0)
      slow.push_back(&port);
  }
  // A long wait counts by the share of the run for which the port had something to send.
  keep_slowest(slow, [](const PortResult* port) {
    const CongestionSummary& found = port->congestion;
    return std::tuple(to_us(found.queue_delay_p99) * (port->utilisation + found.pause_share),
                      found.pause_share, found.drops);
  });
  return slow;
}

}  // namespace weir
