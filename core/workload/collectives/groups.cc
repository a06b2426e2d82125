// How a collective's ranks form groups, and the order in which a channel takes them.
#include <algorithm>
#include <span>
#include <unordered_map>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {
namespace {

// Where GPUs are linked directly, a channel follows the links.
void follow_links(const Operation& whole, std::span<uint32_t> places, bool is_whole_group) {
  const CommunicatorSettings& settings = whole.communicator.settings();
  const std::vector<RankId>& ranks = whole.group.ranks;
  const GpuWiring& wiring = *settings.wirings[settings.host_of(ranks[places.front()])];
  const std::vector<uint32_t> listed(places.begin(), places.end());
  std::vector<uint32_t> gpus(listed.size());
  for (size_t i = 0; i < gpus.size(); ++i) gpus[i] = settings.ranks.place_in_host(ranks[listed[i]]);
  const std::vector<uint32_t> order = wiring.order_for(gpus, whole.group.channel, is_whole_group);
  for (size_t i = 0; i < order.size(); ++i) places[i] = listed[order[i]];
}

// Turns each host's members, given by their places in the whole, one further for each channel, as
// NCCL does. Returns how many the first host has.
uint32_t turn_within_hosts(const Operation& whole, std::vector<uint32_t>& places) {
  const Group& group = whole.group;
  const CommunicatorSettings& settings = whole.communicator.settings();
  const auto host_at = [&](uint32_t place) { return settings.host_of(group.ranks[place]); };
  const uint32_t root = places.front();
  uint32_t on_first_host = 0;
  bool runs_backwards = false;
  for (auto first = places.begin(); first != places.end();) {
    const auto end = std::find_if(
        first, places.end(), [&](uint32_t place) { return host_at(place) != host_at(*first); });
    const auto count = static_cast<uint32_t>(end - first);
    if (first == places.begin()) on_first_host = count;
    if (count > 2 && !settings.wirings.empty() &&
        settings.wirings[host_at(*first)]->has_direct_links()) {
      follow_links(whole, {first, end}, count == places.size());
    } else {
      std::rotate(first, first + group.channel % count, end);
    }
    // Without PXN a ring stays on its rails by entering each host where it left the last.
    if (runs_backwards) std::reverse(first, end);
    runs_backwards = !runs_backwards && !settings.pxn && group.shape == ChannelShape::ring;
    first = end;
  }
  // A chain is a ring that starts at its root.
  if (group.shape == ChannelShape::ring)
    std::rotate(places.begin(), std::ranges::find(places, root), places.end());
  return on_first_host;
}

// NCCL takes a host's GPUs together, however the ranks are numbered.
bool goes_by_host(const Operation& whole, Algorithm algorithm) {
  return !whole.method().is_ideal() &&
         (whole.group.shape != ChannelShape::direct || algorithm == nvls_all_reduce ||
          algorithm == all_to_all || algorithm == direct_gather || algorithm == direct_scatter);
}

// The hosts come in the order of their first members.
void gather_by_host(const Operation& whole, std::vector<uint32_t>& places) {
  const auto host_at = [&](uint32_t place) {
    return whole.communicator.settings().host_of(whole.group.ranks[place]);
  };
  std::unordered_map<uint32_t, uint32_t> first_places;
  for (const uint32_t place : places) first_places.try_emplace(host_at(place), place);
  std::ranges::stable_sort(places, {},
                           [&](uint32_t place) { return first_places[host_at(place)]; });
}

}  // namespace

Frontier in_subgroups(const Operation& whole, uint32_t size, uint32_t stride, Algorithm algorithm,
                      bool by_shard) {
  Frontier done = whole.ready;
  if (size < 2) return done;
  for (uint32_t block = 0; block < whole.group.size(); block += size * stride) {
    for (uint32_t first = block; first < block + stride; ++first) {
      std::vector<uint32_t> places(size);
      for (uint32_t i = 0; i < size; ++i) places[i] = first + i * stride;
      if (goes_by_host(whole, algorithm)) gather_by_host(whole, places);
      Group group{{}, whole.group.channel, whole.group.shape};
      if (group.shape != ChannelShape::direct)
        group.nic = group.channel / turn_within_hosts(whole, places);
      Frontier ready;
      for (const uint32_t place : places) {
        group.ranks.push_back(whole.group.ranks[place]);
        group.listed_at.push_back((place - first) / stride);
        ready.push_back(whole.ready[place]);
      }
      Portion data = whole.data;
      if (by_shard) data.offset += data.size * (first - block);
      const Frontier part =
          algorithm({whole.communicator, group, data, ready, whole.local_size, whole.shares});
      for (uint32_t i = 0; i < size; ++i) done[places[i]] = part[i];
    }
  }
  return done;
}

std::vector<std::vector<uint32_t>> members_by_host(const Operation& operation) {
  const CommunicatorSettings& settings = operation.communicator.settings();
  const std::vector<RankId>& ranks = operation.group.ranks;
  std::vector<std::vector<uint32_t>> hosts;
  for (uint32_t member = 0; member < ranks.size(); ++member) {
    if (member == 0 || settings.host_of(ranks[member]) != settings.host_of(ranks[member - 1]))
      hosts.emplace_back();
    hosts.back().push_back(member);
  }
  return hosts;
}

void MemberWaits::add(const Frontier& steps) {
  for (uint32_t member = 0; member < steps.size(); ++member) add(member, steps[member]);
}

Frontier MemberWaits::join(WorkloadGraph& graph) const {
  Frontier joined;
  joined.reserve(steps_.size());
  for (const std::vector<StepId>& steps : steps_) joined.push_back(graph.join(steps));
  return joined;
}

Frontier Operation::receive(Frontier arrived, Bytes slice) const {
  for (uint32_t member = 0; member < group.size(); ++member)
    arrived[member] = communicator.receive(group.ranks[member], arrived[member], slice);
  return arrived;
}

}  // namespace weir
