#pragma once

#include <vector>

#include "weir/core/fabric/fabric.h"
#include "weir/core/switch/storm.h"

namespace weir {

// The PFC watchdog of every switch. A queue that holds packets and is paused for the whole
// detection time is in a storm, until it has had no pause for the restoration time.
class Watchdog : Immovable {
 public:
  Watchdog(const FabricConfig& config, Fabric& fabric, Scheduler& scheduler);

  void start();
  void on_timer(Time now);
  // While nothing is queued or paused, it need not poll.
  void rest() { is_resting_ = true; }
  void wake(Time now);
  const std::vector<Storm>& storms() const { return storms_; }
  PriorityMask storming(PortId port) const { return storming_.empty() ? 0 : storming_[port]; }

 private:
  struct Watched {
    PortId port;
    ClassId traffic_class;
    Time paused_total{};
    Time streak{};  // of being stuck or, in a storm, of being left alone
    std::optional<size_t> storm{};
  };

  void poll(Time now, Watched& watched);
  void act(Time now, PortId port);

  const Policy& policy_;
  Fabric& fabric_;
  Timer<Watchdog> timer_;
  std::vector<Watched> watched_;
  std::vector<PriorityMask> storming_;  // by port
  std::vector<Storm> storms_;
  bool is_resting_ = false;
  Time next_poll_;
};

}  // namespace weir
