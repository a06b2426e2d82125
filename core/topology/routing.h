#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include <memory>
#include <mutex>
#include "weir/core/config/queue_pair.h"
#include "weir/core/random.h"
#include "weir/core/topology/topology.h"

namespace weir {

// The ports by which a packet leaves: its NIC, and then one of each switch on its way.
using Path = std::vector<PortId>;

// What ECMP hashes: the part of the 5-tuple that varies.
constexpr uint32_t path_hash(PortId source, PortId destination, uint16_t udp_source_port) {
  return static_cast<uint32_t>(
      hash_of((uint64_t{source} << 32U) | destination, uint64_t{udp_source_port}));
}

constexpr uint32_t path_hash_of(const QueuePairSpec& spec) {
  return path_hash(spec.nic, spec.peer_nic, spec.udp_source_port);
}

// A wrong route: packets for `host` leave by `egress`.
struct Detour {
  NodeId host;
  PortId egress;

  bool operator==(const Detour&) const = default;
};

// Equal-cost shortest paths over the links that are up; in a torus, the one in dimension order.
// Each is worked out when first needed, so a large fabric pays only for the part that it uses.
// Different switches may ask for their own routes at the same time.
class Routing {
 public:
  explicit Routing(const Topology& topology);

  const Topology& topology() const { return topology_; }

  // A link that several faults took down is up once each has been undone.
  void set_link(PortId link_end, bool up);
  bool is_up(PortId port) const { return failures_[port] == 0; }

  // Sends one flow out of `egress`, in place of its hash, for as long as that is a shortest way.
  void pin(PortId destination, uint32_t hash, PortId egress);
  void unpin(PortId destination, uint32_t hash, NodeId at) { pins_.erase({at, destination, hash}); }
  bool leads_to(PortId egress, PortId destination);

  // The ports of a switch that lead towards a NIC; none if it cannot be reached. The span lasts
  // until a link changes.
  std::span<const PortId> next_hops(NodeId at, PortId destination) {
    const LastHop& last = last_hops_[destination];
    if (last.node == at) return {&last.port, last.port == kNoPort ? 0U : 1U};
    return hops_towards(at, last.node);
  }

  // The same, towards another switch.
  std::span<const PortId> hops_towards(NodeId at, NodeId target) {
    const Table& table = tables_[at - first_switch_].hops;
    if (!table.empty() && table[target - first_switch_] != nullptr)
      return *table[target - first_switch_];
    return work_out_hops(at, target);
  }

  // In a dragonfly, the ports by which a packet that came in by `ingress` may start a way that is
  // one link longer, through a third group.
  std::span<const PortId> detours(PortId ingress, PortId destination);

  // kNoPort if there is none.
  PortId next_hop(NodeId at, PortId destination, uint32_t hash) {
    const std::span<const PortId> hops = next_hops(at, destination);
    if (hops.size() <= 1) return hops.empty() ? kNoPort : hops[0];
    if (!pins_.empty()) {
      if (const auto pinned = pins_.find({at, destination, hash}); pinned != pins_.end())
        return pinned->second;
    }
    // Each switch salts the hash, or every tier would make the same choice.
    const uint64_t salted = mix((uint64_t{at} << 32U) | hash) >> 32U;
    return hops[(salted * hops.size()) >> 32U];
  }

  // Between two NICs, by next_hop(). It ends early where a switch has no route.
  Path path(PortId source, PortId destination, uint32_t hash);

  // Of the whole fabric, since a link last changed. They are what routes cost.
  size_t searches_made() const { return distances_.size(); }

 private:
  struct LastHop {
    NodeId node;
    PortId port;
  };
  using Hops = std::vector<PortId>;
  using Table = std::vector<const Hops*>;  // by target switch; null until it is worked out
  using Distances = std::vector<uint32_t>;
  struct Tables {
    Table hops;
    Table detours;
  };

  uint32_t distance(NodeId from, NodeId target);
  const Distances& distances_to_neighbours(NodeId target);
  [[gnu::noinline]] std::span<const PortId> work_out_hops(NodeId at, NodeId target);
  // The live links of a switch to those that are so far from the target.
  Hops trunks_at_distance(NodeId at, NodeId target, uint32_t wanted);
  const Hops& remember(Table& table, NodeId target, Hops hops);
  bool is_live_trunk(PortId port) const { return is_up(port) && topology_.joins_switches(port); }
  bool is_intact_in_dimension_order(NodeId at, NodeId target) const;

  const Topology& topology_;
  NodeId first_switch_;
  int failed_links_ = 0;
  std::vector<int> failures_;                                           // by port
  std::vector<LastHop> last_hops_;                                      // by NIC
  std::vector<Tables> tables_;                                          // by switch
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();  // for the next three
  std::vector<const Distances*> to_neighbours_;                         // by target switch
  // To the nearest of some switches. Leaves with the same spines share these, and so one search.
  std::map<std::vector<NodeId>, Distances> distances_;
  std::set<Hops> distinct_hops_;
  std::map<std::tuple<NodeId, PortId, uint32_t>, PortId> pins_;  // by switch, destination and hash
};

}  // namespace weir
