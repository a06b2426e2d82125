// For RoCE endpoints that the kernel does not know of, such as one on a UDP socket.
#pragma once

#include <list>

#include "weir/agent/daemon/nic/managed_nic.h"
#include "weir/json/json.h"

namespace weir::agent {

// Both throw RunError.
void pair_queue_pair(const Json& call, std::list<ManagedNic>& nics);
void unpair_queue_pair(const Json& call, std::list<ManagedNic>& nics);

}  // namespace weir::agent
