#include "weir/core/results/efficiency.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <unordered_map>

namespace weir {
namespace {

struct RankLoad {
  Bytes bytes;
  size_t flows = 0;  // in one iteration
};
using LoadsEachWay = std::unordered_map<RankId, std::array<RankLoad, 2>>;

void add_flow_to(LoadsEachWay& loads, const FlowResult& flow) {
  for (RankLoad* load : {&loads[flow.source][0], &loads[flow.destination][1]}) {
    load->bytes += flow.record.delivered;
    if (flow.record.iteration == 0) ++load->flows;
  }
}

// A flow keeps to one NIC, so a few flows can use only so many.
Rate usable_rate(const Topology& topology, RankId rank, size_t flows) {
  std::vector<Rate> rates;
  for (const PortId nic : topology.nics_of(rank)) rates.push_back(topology.port(nic).link.rate);
  std::ranges::sort(rates, std::greater<>());
  rates.resize(std::min(rates.size(), flows));
  return std::accumulate(rates.begin(), rates.end(), Rate());
}

}  // namespace

std::optional<Time> least_time_on_nics(const Topology& topology, std::span<const FlowResult> flows,
                                       Bytes bus_bytes) {
  LoadsEachWay loads;
  for (const FlowResult& flow : flows) {
    // A rank that sends to itself is a member of a reduction tree.
    if (flow.source == flow.destination ||
        topology.host_of(flow.source) != topology.host_of(flow.destination))
      add_flow_to(loads, flow);
  }
  std::optional<Time> longest;
  for (const auto& [rank, both_ways] : loads) {
    for (const auto& [bytes, count] : both_ways) {
      if (count == 0) continue;
      longest =
          std::max(longest.value_or(Time()),
                   time_to_send(std::min(bytes, bus_bytes), usable_rate(topology, rank, count)));
    }
  }
  return longest;
}

Bytes busiest_ranks_bytes(std::span<const FlowResult> flows) {
  LoadsEachWay loads;
  for (const FlowResult& flow : flows) add_flow_to(loads, flow);
  Bytes most;
  for (const auto& [rank, both_ways] : loads)
    most = std::max({most, both_ways[0].bytes, both_ways[1].bytes});
  return most;
}

}  // namespace weir
