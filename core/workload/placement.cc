#include "weir/core/workload/placement.h"

#include <algorithm>
#include <map>
#include <utility>

namespace weir {
namespace {

NodeId leaf_of(const Topology& topology, NodeId host) {
  return topology.neighbour(topology.node(host).ports.front());
}

}  // namespace

std::vector<RankId> place(const std::vector<RankId>& ranks, Placement placement,
                          const Topology& topology, RandomStream draws) {
  if (placement == Placement::ordered) return ranks;
  std::map<NodeId, uint64_t> turns;  // by host
  std::map<NodeId, uint64_t> hosts_under;
  for (const RankId rank : ranks) {
    const NodeId host = topology.host_of(rank);
    if (turns.contains(host)) continue;
    turns[host] =
        placement == Placement::random ? draws.next() : hosts_under[leaf_of(topology, host)]++;
  }
  std::vector<RankId> placed = ranks;
  std::ranges::stable_sort(placed, {}, [&](RankId rank) {
    return std::pair(turns[topology.host_of(rank)], topology.host_of(rank));
  });
  return placed;
}

uint32_t count_neighbours(const std::vector<RankId>& ranks, const Topology& topology) {
  const auto home = [&](RankId rank) {
    const NodeId host = topology.host_of(rank);
    return topology.has_fast_domain() ? host : leaf_of(topology, host);
  };
  const auto stranger =
      std::ranges::find_if(ranks, [&](RankId rank) { return home(rank) != home(ranks[0]); });
  return static_cast<uint32_t>(stranger - ranks.begin());
}

}  // namespace weir
