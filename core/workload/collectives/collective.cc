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
double four(double /*ranks*/) { return 4; }
double rounds(double ranks) { return 2 * std::log2(ranks); }

constexpr ChannelShape kDirect = ChannelShape::direct;
constexpr ChannelShape kRing = ChannelShape::ring;
constexpr ChannelShape kTree = ChannelShape::tree;

constexpr std::array<CollectiveKind, 15> kCollectiveKinds{{
    {"all-reduce", "ring", ring_all_reduce, twice_others_share, just_one, kRing},
    {"all-reduce", "tree", double_tree_all_reduce, twice_others_share, four, kTree},
    {"all-reduce", "nvls", nvls_all_reduce, twice_others_share, four, kDirect},
    {"all-reduce", "halving-doubling", halving_doubling_all_reduce, twice_others_share, rounds,
     kDirect},
    {"all-reduce", "hierarchical", hierarchical_all_reduce, twice_others_share, four, kDirect},
    {"all-reduce", "in-network", in_network_all_reduce, twice_others_share, just_one, kDirect},
    {"all-gather", "ring", ring_all_gather, others_share, just_one, kRing},
    {"all-gather", "doubling", doubling_all_gather, others_share, rounds, kDirect},
    {"reduce-scatter", "ring", ring_reduce_scatter, others_share, just_one, kRing},
    {"broadcast", "ring", chain_broadcast, just_one, just_one, kRing},
    {"reduce", "ring", chain_reduce, just_one, just_one, kRing},
    {"gather", "direct", direct_gather, others_share, just_one, kDirect},
    {"scatter", "direct", direct_scatter, others_share, just_one, kDirect},
    {"all-to-all", "direct", all_to_all, others_share, all_others, kDirect},
    {"send-receive", "direct", send_to_next, just_one, just_one, kDirect},
}};

}  // namespace

std::span<const CollectiveKind> collective_kinds() { return kCollectiveKinds; }

const CollectiveKind& send_kind() {
  static constexpr CollectiveKind kSend{"send",   "direct", send_to_second,
                                        just_one, just_one, kDirect};
  return kSend;
}

Frontier CollectiveCall::add_to(Communicator& communicator, const std::vector<RankId>& ranks,
                                const Frontier& ready) const {
  const uint32_t channels = method.channels;
  communicator.launch(method, ranks, ready);
  MemberWaits done(ranks.size());
  // A call with no data still makes its ranks meet.
  for (uint32_t channel = 0; channel < std::clamp<int64_t>(size.count(), 1, channels); ++channel) {
    const Group everyone{ranks, channel, kind->shape};
    done.add(in_subgroups({communicator, everyone, Portion{.size = size}.part(channels, channel),
                           ready, local_size, shares},
                          group_size, stride, kind->run));
  }
  return communicator.close(ranks, ready, done.join(communicator.graph()));
}

std::vector<std::vector<RankId>> CollectiveCall::groups_of(const std::vector<RankId>& ranks) const {
  std::vector<std::vector<RankId>> groups(ranks.size() / group_size);
  for (size_t i = 0; i < ranks.size(); ++i)
    groups[i / (size_t{group_size} * stride) * stride + i % stride].push_back(ranks[i]);
  return groups;
}

double CollectiveCall::bus_factor() const {
  if (shares.empty()) return kind->bus_factor(group_size);
  double sent = 0;
  for (size_t i = 0; i < shares.size(); ++i) sent += i % (group_size + 1) == 0 ? 0 : shares[i];
  return sent / group_size;
}

bool CollectiveCall::is_barrier() const {
  if (std::ranges::count(shares, 0.0) > 0) return false;
  return group_size == 2 || kind->run == all_to_all || !(is_chain() || is_made_of_sends());
}

Bytes CollectiveCall::window_of_flow(const CommunicatorSettings& settings) const {
  return (method.slice * method.slices_in_window).scaled(wire_ratio()) / settings.queue_pairs;
}

WorkloadGraph Collective::build() const {
  WorkloadGraph graph;
  Communicator communicator(graph, settings_);
  call_.add_to(communicator, ranks_, Frontier(ranks_.size(), kNoStep));
  graph.seal();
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
  return Reduction{call_.size, call_.groups_of(ranks_)};
}

}  // namespace weir
