#pragma once

#include <unordered_map>

#include "weir/core/switch/switch.h"

namespace weir {

// Picks a packet's port and lane at one switch, where that takes more than its hash.
class LoadBalancer final : public Forwarding {
 public:
  LoadBalancer(const Scenario& scenario, Switch& owner);

  void forward(Time now, const Packet& packet, SwitchPort& ingress) override;

 private:
  struct Choice {
    SwitchPort* port = nullptr;
    Time wait = kNever;
  };

  struct Flowlet {
    Time last_seen;
    PortId port = kNoPort;
  };

  SwitchPort* choose(Time now, const Packet& packet, PortId ingress);
  SwitchPort* choose_for_flowlet(Time now, const Packet& packet, std::span<const PortId> hops);
  Choice least_loaded(Time now, const Packet& packet, std::span<const PortId> hops);

  const SwitchingSettings& settings_;
  Switch& switch_;
  Bytes largest_frame_;
  std::array<Priority, kPriorities> first_lanes_{};
  RandomStream tie_breaks_;
  // By path hash.
  std::unordered_map<uint32_t, Flowlet> flowlets_;
  std::unordered_map<uint32_t, uint32_t> packets_sprayed_;
};

}  // namespace weir
