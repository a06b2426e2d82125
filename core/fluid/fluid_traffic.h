#pragma once

#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "weir/core/fluid/fluid_host.h"
#include "weir/core/fluid/fluid_marks.h"
#include "weir/core/fluid/fluid_queues.h"
#include "weir/core/fluid/fluid_routes.h"

namespace weir {

// The coordinator's side of the fluid flows. A segment whose links cannot be overloaded arrives one
// latency after it left, at no further cost. Only flows that may meet a queue are watched.
class FluidTraffic : Immovable {
 public:
  struct Hooks {
    // With a clause that says what has happened, which only packets can show.
    std::function<void(Time now, std::string_view what)> unmodelled;
    std::function<void(Time now)> first_cut;  // of any one flow
  };

  FluidTraffic(const FabricParts& parts, uint64_t seed, const WireSizes& sizes,
               std::deque<FluidHost>& hosts, Scheduler& coordinator);

  void set_hooks(Hooks hooks) { hooks_ = std::move(hooks); }
  // As if every switch's links were without limit.
  void never_queue() { may_queue_ = false; }
  void hear(std::span<const FluidNews> news);
  // Brings the counters of ports and hosts up to now.
  void catch_up(Time now);
  // Whether any flow is sending, or any queue of fluid draining.
  bool is_moving() const;
  // Of what it has sent, the payload that has passed the switches but ends no segment yet.
  Bytes partly_carried(Time now, const FluidFlow& flow) const;
  void follow_routes(Time now);
  bool has_route(QpId qp) { return routes_.of(qp) != nullptr; }
  // Whether any wait in a queue on its route.
  bool meets_packets(QpId qp);
  void on_timer(Time now);

 private:
  void list(FluidFlow& flow);
  void claim(Time at, FluidFlow& flow);
  void load(Time at, FluidFlow& flow);
  void contend(Time at, FluidLink& link);
  void watch(Time at, FluidFlow& flow);
  // Until the next sweep.
  void limit_tick(Time most);
  void limit_tick(const FluidFlow& flow, const Segment& segment);
  void follow_window(Time now, FluidFlow& flow);
  void count_unwatched(FluidFlow& flow, double sent);
  void carry(FluidFlow& flow, const Segment& segment, bool is_note);
  void finish_segment(FluidFlow& flow, Time at);
  Time wait_on(const FluidRoute& route) const;
  void act_on_outcome();
  void sweep(Time now);
  void plan_timer();
  Time now() const { return coordinator_.now(); }

  FabricParts parts_;
  const WireSizes& sizes_;
  std::deque<FluidHost>& hosts_;
  Scheduler& coordinator_;
  Timer<FluidTraffic> timer_;
  FluidRoutes routes_;
  FluidCounters counters_;
  FluidQueues queues_;
  FluidMarks marks_;
  Hooks hooks_;
  bool may_queue_ = true;
  std::vector<FluidFlow*> listed_;  // those that have sent lately
  std::vector<FluidLink*> loaded_;
  Time tick_;
  Time ticked_at_;
  Time windows_followed_at_;
  Time next_tick_ = kNever;
  Time next_sweep_ = kNever;
  Time caught_up_at_{-1};
};

}  // namespace weir
