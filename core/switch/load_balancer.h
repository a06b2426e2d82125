#pragma once

#include <memory>
#include <span>

#include "weir/core/config/switch.h"
#include "weir/core/packet.h"

namespace weir {

class Switch;
class SwitchPort;

// Picks a packet's port at one switch, in place of ECMP's hash.
class LoadBalancer {
 public:
  virtual ~LoadBalancer() = default;

  // `hops` are the switch's ports on the shortest ways that are up. There is at least one.
  virtual PortId choose(Time now, const Packet& packet, SwitchPort& ingress,
                        std::span<const PortId> hops) = 0;
};

// Null for ECMP.
std::unique_ptr<LoadBalancer> make_load_balancer(const SwitchConfig& config, Switch& owner);

}  // namespace weir
