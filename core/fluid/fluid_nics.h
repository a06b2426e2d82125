#pragma once

#include <vector>

#include "weir/core/config/nic.h"
#include "weir/core/fluid/fair_share.h"
#include "weir/core/fluid/fluid_flow.h"

namespace weir {

// The rates at which one host's flows leave, which are those that its Pacers and GpuLinks would
// come to: each flow within its pace, a class within its cap, and a GPU within its own NICs' rate.
class FluidNics {
 public:
  struct Nic {
    double rate = 0;
    ByPriority caps{};
    SchedulingRules scheduling{};
    double frame = 0;
    Time turn{};  // of one frame

    std::vector<FluidFlow*> sending{};
    Time due = kNever;  // the soonest of those, or of `share_by`
    Time share_by = kNever;
    uint32_t changes = 0;  // since it was last shared out
    PriorityMask paused = 0;
    bool is_full = false;
    bool is_busy = false;  // it is full, or a class is at its cap
    Time was_full_at{};
    ByPriority levels{};  // what a flow gets that is always ready
    double load = 0;      // the share of its time that its flows ask for
    double owed = 0;      // ACKs and small messages, for which its next segment makes room
  };

  void add_nic(Rate rate, const PacerConfig& pacer, double frame);
  void add_gpu(Rate rate) { gpus_.push_back({fluid_rate(rate)}); }

  std::vector<Nic>& nics() { return nics_; }
  void start(Time now, FluidFlow& flow);
  void stop(Time now, FluidFlow& flow);
  // After a change to the pace of one that is sending.
  void follow_pace(Time now, FluidFlow& flow, double earlier_pace, double earlier_gap);
  void set_paused(Time now, Nic& nic, PriorityMask paused);
  void share(Time now, Nic& nic);
  // After its segment or its reviews have changed.
  static void plan(Time now, FluidFlow& flow);
  static void find_due(Nic& nic);

 private:
  struct Gpu {
    double rate;
    double level = kUnlimited;
    double used = 0;
    std::vector<const FluidFlow*> sending{};
  };

  static void wait_for_turn(Time now, Nic& nic, FluidFlow& newcomer);
  void note_change(Time now, Nic& nic);
  void find_levels(Nic& nic) const;
  double level_with_gaps(const Nic& nic, Priority priority, double share) const;
  void find_gpu_levels();
  void apply_levels(Time now, Nic& nic);
  void set_rate(Time now, FluidFlow& flow, double rate);
  double allowed_rate(const FluidFlow& flow) const;

  std::vector<Nic> nics_;
  std::vector<Gpu> gpus_;
  bool is_gpu_bound_ = false;
};

}  // namespace weir
