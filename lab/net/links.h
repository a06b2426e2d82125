// Interfaces of the calling thread's network namespace, over netlink.
#pragma once

#include <string>

#include "weir/core/topology/addresses.h"
#include "weir/lab/net/namespace.h"

namespace weir::lab {

struct VethPeer {
  std::string name;
  MacAddress address;
  const NetworkNamespace& home;
};

void create_veth(const std::string& name, const VethPeer& peer, uint32_t mtu);

// Returns the interface's index. A `queue_length` of 0 leaves it as it is.
int bring_up(const std::string& name, uint32_t queue_length = 0);

}  // namespace weir::lab
