#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "weir/core/fabric/nic.h"
#include "weir/core/fabric/switch.h"
#include "weir/core/transport/rc_transport.h"

namespace weir {

// Every switch, NIC and queue pair of a scenario, wired to a backend.
class Fabric : Pinned {
 public:
  Fabric(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs, Backend& backend,
         MessageListener& listener);

  Port& port(PortId id) const { return *ports_[id]; }
  SwitchPort& switch_port(PortId id) const { return static_cast<SwitchPort&>(*ports_[id]); }
  Nic& nic(PortId id) const { return static_cast<Nic&>(*ports_[id]); }
  Transport& transport(QpId qp) const { return *queue_pairs_[qp].transport; }
  const TransportCounters& transport_counters() const { return transport_context_.counters; }

  // Both directions fail, and routes avoid the link from now on.
  void take_down(PortId link_end);

 private:
  Routing routing_;
  TransportContext transport_context_;
  std::vector<QueuePair> queue_pairs_;
  std::deque<Switch> switches_;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace weir
