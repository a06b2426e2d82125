#pragma once

#include "weir/core/engine/channel.h"

namespace weir {

// Stands between a port and its link, for a backend that has real frames or trace sources. Every
// packet that the port takes ends in `carry` or `dropped`. Those from the far port come to
// `arrive`, which hands them to the port.
class Wire : public PacketSink {
 public:
  // The first bit leaves now. This sends it into the channel, to reach the far port at `arrival`.
  virtual void carry(Time now, Time arrival, const Packet& packet, Channel& channel) = 0;
  virtual void dropped(const Packet& packet, DropReason reason) = 0;
  // A fault of the link has begun or ended.
  virtual void impairments_changed() {}

 protected:
  ~Wire() = default;
};

}  // namespace weir
