#pragma once

#include <string_view>
#include <vector>

#include "weir/core/fluid/fair_share.h"
#include "weir/core/fluid/fluid_counters.h"
#include "weir/core/topology/fabric_config.h"

namespace weir {

// The switches' queues on the routes of the watched flows, moved on in ticks. Each queue serves its
// flows in proportion to what they have in it, marks by the RED curve, and pauses its feeders by
// the buffer's thresholds. Markers keep their place in line, so a segment ends when its last byte
// would.
class FluidQueues {
 public:
  // What a tick has brought about.
  struct Outcome {
    std::vector<Marker> exits;
    std::vector<FluidLane*> marked;  // that have brought marks to a NIC
    std::vector<FluidLane*> paused_or_resumed;
    std::string_view unmodelled;  // what has happened that only packets can show
  };

  FluidQueues(const FabricConfig& config, uint8_t stages, const WireSizes& sizes,
              FluidCounters& counters);

  bool is_idle() const { return watched_lanes_ == 0; }
  void watch(FluidFlow& flow);
  // Leaves each one's backlogs with it. A lane stays watched for as long as something waits there.
  void unwatch_all();
  // At the first watched lane of its route. It joins the outcome's exits if there is none.
  void enter(const Marker& marker) { forward(marker); }
  void tick(Time from, Time now);
  // How long its link takes for the least backlog at which a switch acts.
  static Time time_to_threshold(const FluidLane& lane);
  // In all its queues.
  double backlog_of(const FluidFlow& flow) const;
  void count_pauses(Time now);
  Outcome& outcome() { return outcome_; }

 private:
  // One flow at one lane.
  struct Hop {
    FluidLane* lane;
    FluidLane* feeder;
    FluidFlow* flow;
    Fluid backlog;
    Fluid input{};
    uint32_t next = 0;
    uint8_t next_stage = 0;  // 0: this is the last
    uint8_t place = 0;       // in the route
  };
  struct Stage {
    std::vector<FluidLane*> lanes;
    std::vector<Hop> hops;  // those of stage 0 are the NICs
  };

  void feed(const Hop& from, const Fluid& fluid, Time first, Time last);
  static void find_room(FluidLane& lane, Time span);
  void serve(FluidLane& lane, Time from, Time now);
  static Time note_wait(FluidLane& lane, double input, Time now);
  void set_marking(FluidLane& lane, double depth);
  void move_markers(FluidLane& lane, double backlog_before, double served, double rate);
  void pass_on(Hop& hop);
  void forward(Marker marker);
  void control_flow(Time now, FluidLane& lane);
  void check_room(const FluidLane& lane);

  const FabricConfig& config_;
  const WireSizes& sizes_;
  FluidCounters& counters_;
  std::vector<Stage> stages_;
  size_t watched_lanes_ = 0;
  std::string_view unmodelled_pause_;
  PriorityMask marks_on_acks_ = 0;
  Outcome outcome_;
};

}  // namespace weir
