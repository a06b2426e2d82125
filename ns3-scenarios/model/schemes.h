// What to subclass for a marking or load-balancing scheme of your own. docs/reference/ns3.md has
// examples.
#pragma once

#include <ns3/object.h>

#include <span>

#include "weir/core/switch/marking.h"

namespace weir::sim {

// Marks at one switch port, in place of the RED curve. Override Marking::should_mark().
class MarkingScheme : public ns3::Object, public Marking {
 public:
  static ns3::TypeId GetTypeId() {
    static const ns3::TypeId id =
        ns3::TypeId("weir::MarkingScheme").SetParent<ns3::Object>().SetGroupName("Weir");
    return id;
  }
};

// A port on a shortest way that is up.
struct NextHop {
  PortId port;
  Rate rate;
  Bytes depth;     // of its queue for the packet's priority
  bool is_paused;  // on that priority
};

// Picks each packet's port at one switch, in place of the scenario's `load_balancing`.
class LoadBalancingScheme : public ns3::Object {
 public:
  static ns3::TypeId GetTypeId() {
    static const ns3::TypeId id =
        ns3::TypeId("weir::LoadBalancingScheme").SetParent<ns3::Object>().SetGroupName("Weir");
    return id;
  }

  // Returns an index into `hops`, of which there are at least two.
  virtual size_t choose(Time now, const Packet& packet, std::span<const NextHop> hops) = 0;
};

}  // namespace weir::sim
