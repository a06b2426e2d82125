// The model has no clock. It is called back, with the time as an argument.
#pragma once

#include "weir/core/packet.h"

namespace weir {

// A base for objects that others point at, and that therefore never move.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

class Event : Pinned {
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
