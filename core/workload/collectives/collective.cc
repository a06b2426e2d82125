#include "weir/core/workload/collectives/collective.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace weir {
namespace {

double just_one(double /*ranks*/) { return 1; }
double others_share(double ranks) { return (ranks - 1) / ranks; }
double twice_others_share(double ranks) { return 2 * others_share(ranks); }
double all_others(double ranks) { return ranks - 1; }
double one_lap(double ranks) { return 2 * ranks; }
double two_laps(double ranks) { return 4 * ranks; }
double four(double /*ranks*/) { return 4; }
double rounds(double ranks) { return 2 * std::log2(ranks); }

constexpr ChannelShape kDirect = ChannelShape::direct;
constexpr ChannelShape kRing = ChannelShape::ring;
constexpr ChannelShape kTree = ChannelShape::tree;

constexpr std::array<CollectiveKind, 15> kCollectiveKinds{{
    {"all-reduce", "ring", ring_all_reduce, twice_others_share, just_one, two_laps, kRing},
    {"all-reduce", "tree", double_tree_all_reduce, twice_others_share, four, four, kTree},
    {"all-reduce", "nvls", nvls_all_reduce, twice_others_share, four, four, kDirect},
    {"all-reduce", "halving-doubling", halving_doubling_all_reduce, twice_others_share, rounds,
     rounds, kDirect},
    {"all-reduce", "hierarchical", hierarchical_all_reduce, twice_others_share, four, two_laps,
     kDirect},
    {"all-reduce", "in-network", in_network_all_reduce, twice_others_share, just_one, just_one,
     kDirect},
    {"all-gather", "ring", ring_all_gather, others_share, just_one, one_lap, kRing},
    {"all-gather", "doubling", doubling_all_gather, others_share, rounds, rounds, kDirect},
    {"reduce-scatter", "ring", ring_reduce_scatter, others_share, just_one, one_lap, kRing},
    {"broadcast", "ring", chain_broadcast, just_one, just_one, just_one, kRing},
    {"reduce", "ring", chain_reduce, just_one, just_one, just_one, kRing},
    {"gather", "direct", direct_gather, others_share, just_one, just_one, kDirect},
    {"scatter", "direct", direct_scatter, others_share, just_one, just_one, kDirect},
    {"all-to-all", "direct", all_to_all, others_share, all_others, all_others, kDirect},
    {"send-receive", "direct", send_to_next, just_one, just_one, just_one, kDirect},
}};

}  // namespace

std::span<const CollectiveKind> collective_kinds() { return kCollectiveKinds; }

const CollectiveKind& send_kind() {
  static constexpr CollectiveKind kSend{"send",   "direct", send_to_second, just_one,
                                        just_one, just_one, kDirect};
  return kSend;
}

Frontier CollectiveCall::add_to(Communicator& communicator, const std::vector<RankId>& ranks,
                                const Frontier& ready) const {
  const uint32_t channels = method.channels;
  communicator.launch(method, ranks, ready);
  Frontier done(ranks.size(), kNoStep);
  for (uint32_t channel = 0; channel < std::min<int64_t>(channels, size.count()); ++channel) {
    const Group everyone{ranks, channel, kind->shape};
    const Frontier part = in_subgroups(
        {communicator, everyone, Portion{.size = size}.part(channels, channel), ready, local_size},
        group_size, stride, kind->run);
    for (size_t i = 0; i < done.size(); ++i) done[i] = communicator.graph().join(done[i], part[i]);
  }
  return communicator.close(ranks, ready, std::move(done));
}

Bytes CollectiveCall::window_of_flow(const CommunicatorSettings& settings) const {
  return (method.slice * method.slices_in_window).scaled(wire_ratio()) / settings.queue_pairs;
}

WorkloadGraph Collective::build(std::vector<Portion>* portions) const {
  WorkloadGraph graph;
  graph.reserve(static_cast<size_t>(bounds().steps));
  Communicator communicator(graph, settings_, portions);
  call_.add_to(communicator, ranks_, Frontier(ranks_.size(), kNoStep));
  return graph;
}

PatternTraits Collective::traits() const {
  return {.size = call_.size,
          .bus_factor = call_.bus_factor(),
          .collective = call_.kind->name,
          .reduces_in_network = call_.is_in_network(),
          .window = call_.window_of_flow(settings_),
          .timeout = settings_.timeout,
          .algorithm = call_.kind->algorithm,
          .protocol = call_.method.protocol ? name_of(*call_.method.protocol) : "",
          .channels = call_.method.channels,
          .wire_ratio = call_.wire_ratio()};
}

std::optional<Reduction> Collective::reduction() const {
  // Two of the algorithms send equal blocks, and leave out the few bytes that remain.
  const int64_t blocks =
      call_.kind->run == halving_doubling_all_reduce ? call_.group_size : call_.local_size;
  if (call_.kind->name != "all-reduce" || call_.is_in_network() || call_.is_nvls() ||
      (blocks > 1 && call_.size.count() % (blocks * call_.method.channels) != 0)) {
    return std::nullopt;
  }
  Reduction reduction{
      call_.size, std::vector<std::vector<RankId>>(ranks_.size() / call_.group_size), {}};
  for (size_t i = 0; i < ranks_.size(); ++i) {
    const size_t block = i / (size_t{call_.group_size} * call_.stride);
    reduction.groups[block * call_.stride + i % call_.stride].push_back(ranks_[i]);
  }
  const size_t steps = build(&reduction.portions).steps().size();
  reduction.portions.resize(steps);
  return reduction;
}

}  // namespace weir
