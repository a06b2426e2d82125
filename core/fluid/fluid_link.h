// The links that fluid crosses, and what waits at them.
#pragma once

#include <memory>
#include <vector>

#include "weir/core/fluid/fluid_flow.h"
#include "weir/core/switch/switch_port.h"

namespace weir {

struct FluidLink;

// The end of a segment, which keeps its place in each queue.
struct Marker {
  FluidFlow* flow;
  const FluidRoute* route;
  Time at;              // as if links had no delay, which is added at the end
  double position = 0;  // in all that has come to its lane
  uint8_t hop = 1;
};

struct MarkedFluid {
  FluidFlow* flow;
  double fluid;
};

struct FluidSwitch {
  double pool = 0;
  double used = 0;
};

// One priority of a link.
struct FluidLane {
  // In this tick. What comes is taken to come evenly between those two times.
  double input = 0;
  Time input_from = kNever;
  Time input_to{};
  Time output_from{};
  Time output_to{};
  double kept_share = 0;
  double marked_share = 0;

  double backlog = 0;
  double held = 0;  // what came by it and waits in the next switch
  double served = 0;
  double rate = 0;       // of its link
  Time wait{};           // of what leaves now
  double uncounted = 0;  // by its ports
  Time uncounted_wait{};
  Priority priority = 0;
  bool is_watched = false;
  bool is_paused = false;
  bool is_lossless = false;
  bool shares_link = false;
  bool has_uncounted = false;
  std::vector<Marker> arriving{};
  Fifo<Marker> waiting{};

  FluidLink* link = nullptr;
  const Thresholds* ecn = nullptr;             // null if it does not mark
  const BufferLimit* ingress_limit = nullptr;  // on `held`
  double room = 0;                             // in this tick, if it shares its link
  Fifo<std::pair<double, Time>> arrivals{};    // positions in the backlog, and when they came
  double new_marks = 0;  // these two are fluid that its ports have yet to count
  double repeated_marks = 0;
  std::vector<MarkedFluid> marked{};  // that has reached its NIC in this tick
  Time quiet_until{};                 // of that NIC, if its port has one limit on CNPs
  double shown_backlog = 0;
  Time paused_from{};       // or when that was last counted
  double packets_owed = 0;  // less than one, left over from counting

  bool is_quiet() const { return backlog == 0 && !is_paused; }
};

// One direction of a link. Where switches spread packets evenly, it is all the links that take
// turns.
struct FluidLink {
  std::vector<Port*> ports{};
  std::vector<SwitchPort*> egresses{};   // the same; empty for a NIC
  std::vector<SwitchPort*> ingresses{};  // their far ends; empty at a NIC
  FluidSwitch* at = nullptr;
  FluidSwitch* to = nullptr;
  double rate = 0;
  double width = 1;     // its ports
  double switches = 1;  // that have them
  uint8_t stage = 0;    // along a route they rise, and a NIC's is 0
  std::vector<std::unique_ptr<FluidLane>> lanes{};

  // Of the flows that load it.
  std::vector<FluidFlow*> flows{};
  double claims = 0;
  double senders_rate = 0;
  bool is_contended = false;
};

struct FluidRoute {
  std::vector<FluidLane*> lanes{};  // the NIC's first
  Time delay{};
  double picoseconds_per_byte = 0;  // of storing a frame in each switch
  Time reply_latency{};             // of an ACK, a grant or a CNP
  bool is_in_stages = true;         // whether its links' stages rise
  const FluidRoute* back = nullptr;

  Time latency(double frame) const {
    return delay + whole_picoseconds(frame * picoseconds_per_byte);
  }
};

}  // namespace weir
