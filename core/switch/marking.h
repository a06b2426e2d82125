#pragma once

#include "weir/core/config/policy.h"
#include "weir/core/packet.h"
#include "weir/core/random.h"

namespace weir {

// An egress queue, as a packet leaves it.
struct QueueState {
  Bytes depth;  // behind the packet
  Time waited;  // by the packet
  Rate link_rate;
  Priority priority = 0;
  Thresholds thresholds;  // the policy's, or the controller's
};

// The RED curve, on the instantaneous depth. Switches mark by it unless they are given a Marking.
inline double red_probability(Bytes depth, const Thresholds& ecn) {
  if (depth <= ecn.kmin) return 0;
  return depth > ecn.kmax ? 1 : ecn.pmax * (depth - ecn.kmin).over(ecn.kmax - ecn.kmin);
}
inline bool red_marks(Bytes depth, const Thresholds& ecn, RandomStream& draws) {
  return depth > ecn.kmin && (depth > ecn.kmax || draws.chance(red_probability(depth, ecn)));
}

// Another way to mark, for one port. It is asked about each ECN-capable packet of a class that uses
// ECN, as that leaves.
class Marking {
 public:
  virtual bool should_mark(Time now, const Packet& packet, const QueueState& queue,
                           RandomStream& draws) = 0;

 protected:
  ~Marking() = default;
};

}  // namespace weir
