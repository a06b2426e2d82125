#include "weir/core/switch/load_balancer.h"

#include <algorithm>
#include <unordered_map>

#include "weir/core/switch/switch_port.h"

namespace weir {
namespace {

class Spray final : public LoadBalancer {
 public:
  PortId choose(Time /*now*/, const Packet& packet, SwitchPort& ingress,
                std::span<const PortId> hops) override {
    if (hops.size() == 1) return hops[0];
    // Each flow has its own turn. With one for all, flows that arrive in step would each keep a
    // port. Its ACKs for the other direction have another, or they would take the same turns every
    // time.
    const uint32_t flow = packet.path_hash + (packet.kind == PacketKind::data ? 0 : 1);
    const uint64_t turn = (hash_of(ingress.owner().node(), flow) >> 32U) + packets_sprayed_[flow]++;
    return hops[turn % hops.size()];
  }

 private:
  std::unordered_map<uint32_t, uint32_t> packets_sprayed_;
};

// Finds the port at which a packet would wait least.
class LoadGauge {
 public:
  struct Choice {
    PortId port = kNoPort;
    Time wait = kNever;
  };

  LoadGauge(const SwitchConfig& config, Switch& owner)
      : switch_(owner),
        largest_frame_(config.balancing.largest_frame),
        tie_breaks_(config.seed, Draw::routing, config.node) {}

  Choice least_loaded(Time now, const Packet& packet, std::span<const PortId> hops) {
    const auto [first, second] = switch_.lanes_of(packet.priority);
    Choice best;
    uint64_t equals = 0;
    for (const PortId hop : hops) {
      SwitchPort& port = switch_.port(hop);
      Bytes ahead =
          port.queue(first).depth() + (second == first ? 0_B : port.queue(second).depth());
      // Nobody knows for how long; but not a port to prefer to one that is merely busy.
      if ((port.blocked() & mask_of(first)) != 0) ahead += largest_frame_ * 2;
      const Time wait =
          std::max(Time(), port.busy_until() - now) + time_to_send(ahead, port.link().rate);
      if (wait > best.wait) continue;
      equals = wait < best.wait ? 1 : equals + 1;
      if (equals == 1 || tie_breaks_.below(equals) == 0) best = {hop, wait};
    }
    return best;
  }

 private:
  Switch& switch_;
  Bytes largest_frame_;
  RandomStream tie_breaks_;
};

class Flowlets final : public LoadBalancer {
 public:
  Flowlets(const SwitchConfig& config, Switch& owner)
      : gauge_(config, owner), gap_(config.balancing.flowlet_gap) {}

  PortId choose(Time now, const Packet& packet, SwitchPort& /*ingress*/,
                std::span<const PortId> hops) override {
    if (hops.size() == 1) return hops[0];
    Flowlet& flowlet = flowlets_[packet.path_hash];
    if (now - std::exchange(flowlet.last_seen, now) > gap_ ||
        std::ranges::find(hops, flowlet.port) == hops.end())
      flowlet.port = gauge_.least_loaded(now, packet, hops).port;
    return flowlet.port;
  }

 private:
  struct Flowlet {
    Time last_seen;
    PortId port = kNoPort;
  };

  LoadGauge gauge_;
  Time gap_;
  std::unordered_map<uint32_t, Flowlet> flowlets_;  // by path hash
};

class AdaptiveRouting final : public LoadBalancer {
 public:
  AdaptiveRouting(const SwitchConfig& config, Switch& owner)
      : gauge_(config, owner), bias_(config.balancing.largest_frame * kDetourBiasFrames) {}

  PortId choose(Time now, const Packet& packet, SwitchPort& ingress,
                std::span<const PortId> hops) override {
    Switch& owner = ingress.owner();
    const LoadGauge::Choice direct = gauge_.least_loaded(now, packet, hops);
    const LoadGauge::Choice detour =
        gauge_.least_loaded(now, packet, owner.routing().detours(ingress.id(), packet.destination));
    const Time bias = time_to_send(bias_, owner.port(direct.port).link().rate);
    return detour.wait < (direct.wait - bias) / 2 ? detour.port : direct.port;
  }

 private:
  // A detour takes two of the scarce links between groups, so it has to save half of the wait, and
  // this many frames more so that an idle fabric keeps to its shortest paths.
  static constexpr int64_t kDetourBiasFrames = 2;

  LoadGauge gauge_;
  Bytes bias_;
};

}  // namespace

std::unique_ptr<LoadBalancer> make_load_balancer(const SwitchConfig& config, Switch& owner) {
  switch (config.balancing.kind) {
    case LoadBalancing::flowlet:
      return std::make_unique<Flowlets>(config, owner);
    case LoadBalancing::adaptive:
      return std::make_unique<AdaptiveRouting>(config, owner);
    case LoadBalancing::spray:
      return std::make_unique<Spray>();
    case LoadBalancing::ecmp:
      break;
  }
  return nullptr;
}

}  // namespace weir
