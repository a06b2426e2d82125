#pragma once

#include "weir/core/immovable.h"
#include "weir/core/packet.h"

namespace weir::lab {

// Hears of the frames that hosts' kernels send. A packet's handle tells which it is.
class GuestListener : Immovable {
 public:
  virtual ~GuestListener() = default;
  virtual void guest_sent(Time now, PortId nic, const Packet& packet) = 0;
  virtual void guest_forwarded(const Packet& packet, PortId egress) = 0;
  virtual void guest_delivered(NodeId host) = 0;
};

}  // namespace weir::lab
