#pragma once

#include "weir/core/fabric/pacer.h"
#include "weir/core/fabric/port.h"
#include "weir/core/scenario.h"

namespace weir {

// A host's port. CNPs and ACKs go first. Data packets are made when the link can take them, so no
// queue builds up in the host.
class Nic final : public Port, public TransportPort {
 public:
  Nic(const Scenario& scenario, PortId id, std::vector<QueuePair>& queue_pairs, Backend& backend);

  void receive(Time now, Packet packet) override;
  uint64_t cnps_sent() const { return cnps_sent_; }

 private:
  void reply(const Packet& packet) override;
  void has_more_to_send(Time now, QpId qp) override;
  bool take_next(Time now, PriorityMask blocked, Packet& packet) override;
  Time next_work(PriorityMask blocked) const override;
  void queue_reply(Priority priority, const Packet& packet);

  std::vector<QueuePair>& queue_pairs_;
  HostPath& path_;
  bool receiving_ = false;
  PriorityMask replying_ = 0;
  uint64_t cnps_sent_ = 0;
  std::array<RingQueue<Packet>, kPriorities> replies_;
  Pacer pacer_;
};

}  // namespace weir
