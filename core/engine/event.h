// The model has no clock. It is called back, with the time as an argument.
#pragma once

#include "weir/core/immovable.h"
#include "weir/core/packet.h"

namespace weir {

class Event : Immovable {
 public:
  virtual ~Event() = default;
  virtual void fire(Time now) = 0;
};

// The far end of a link.
class PacketSink {
 public:
  virtual void arrive(Time now, const Packet& packet) = 0;
  // A hint, shortly before `arrive`: the moment to prefetch what that will need.
  virtual void expect(const Packet& /*packet*/) const {}

 protected:
  ~PacketSink() = default;
};

}  // namespace weir
