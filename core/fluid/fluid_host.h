#pragma once

#include <queue>
#include <vector>

#include "weir/core/engine/timer.h"
#include "weir/core/fluid/fluid_nics.h"
#include "weir/core/fluid/wire_sizes.h"
#include "weir/core/nic/bulk_path.h"

namespace weir {

class FluidHost;

// What a host needs of the network that it is part of.
class FluidListener {
 public:
  // Whether the flow's next segment is to leave as fluid.
  virtual bool may_flow(const FluidFlow& flow) const = 0;
  virtual void segment_sent(Time now, FluidFlow& flow, const Segment& segment) = 0;
  virtual void segment_arrived(Time now, const FluidFlow& flow, const Segment& segment) = 0;
  virtual void segment_acknowledged(Time now, FluidFlow& flow, const Segment& segment) = 0;
  // The coordinator calls this one.
  virtual void hear(std::span<const FluidNews> news) = 0;

 protected:
  ~FluidListener() = default;
};

// A host's side of its fluid flows. It cuts messages into segments, sends each at the rate that its
// flow has, and takes in what the switches bring.
class alignas(64) FluidHost : Immovable {
 public:
  enum class DeliveryKind : uint8_t { segment, acknowledgement, cnp };

  FluidHost(Scheduler& scheduler, FluidNics nics, const WireSizes& sizes, BulkPath& path,
            FluidListener& listener);

  // For a flow that has messages, and is not sending.
  void send(Time now, FluidFlow& flow);
  // Rate control may have changed its mind.
  void follow_pace(Time now, FluidFlow& flow);
  // It has sent this much of its own beside its flows, since then.
  void owe(Time since, uint32_t nic, double fluid);
  void on_timer(Time now);

  // These are for the coordinator.
  void deliver(Time at, DeliveryKind kind, FluidFlow& flow, const Segment& segment = {});
  void set_paused(Time now, uint32_t nic, Priority priority, bool paused);
  // For a train with a window that is sending.
  void set_round_trip(Time now, FluidFlow& flow, Time round_trip);
  // Brings the host path's counts up to date.
  void count_sent(Time now, FluidFlow& flow);

 private:
  struct Delivery {
    Time at;
    uint64_t number;
    FluidFlow* flow;
    Segment segment;
    DeliveryKind kind;

    bool operator>(const Delivery& other) const {
      return at != other.at ? at > other.at : number > other.number;
    }
  };

  bool send_notes(Time now, FluidFlow& flow);
  void begin_segment(Time now, FluidFlow& flow);
  void go_on(Time now, FluidFlow& flow);
  void read_pace(Time now, FluidFlow& flow);
  double pace_in_window(const FluidFlow& flow);
  void tell(Time now, const FluidNews& news);
  void receive(Time now, const Delivery& delivery);
  void plan_timer();

  Scheduler& scheduler_;
  Timer<FluidHost> timer_;
  FluidNics nics_;
  const WireSizes& sizes_;
  BulkPath& path_;
  FluidListener& listener_;
  bool is_in_timer_ = false;
  uint64_t deliveries_ = 0;
  std::priority_queue<Delivery, std::vector<Delivery>, std::greater<>> inbox_;
  std::vector<FluidNews> outbox_;
  std::vector<FluidFlow*> due_;
};

}  // namespace weir
