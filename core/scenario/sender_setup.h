#pragma once

#include "weir/bpf/cc/sender.h"
#include "weir/core/scenario/scenario.h"
#include "weir/core/topology/routing.h"

namespace weir {

// What bpf/cc/sender.h needs to know of each queue pair. Paths are those of the whole fabric, with
// no link down.
class SenderSetups {
 public:
  explicit SenderSetups(const Scenario& scenario)
      : scenario_(scenario), routing_(scenario.topology) {}

  // All zeros if its class has no such rate control.
  weir_sender_setup of(const QueuePairSpec& spec);

 private:
  struct Trip {
    Time time;
    uint64_t switches = 0;
  };

  Trip trip(PortId from, PortId to, uint16_t udp_source_port, Bytes frame);

  const Scenario& scenario_;
  Routing routing_;
};

}  // namespace weir
