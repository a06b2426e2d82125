#pragma once

#include <set>

#include "weir/core/histogram.h"
#include "weir/core/link/port.h"
#include "weir/core/nic/pacer.h"
#include "weir/core/nic/receive_buffer.h"

namespace weir {

// What all the NICs of a fabric share.
struct NicContext {
  QueuePairTable queue_pairs;
  GpuLinks gpu_links;
  std::array<DelayHistogram, kPriorities> latencies;  // of data packets, from NIC to NIC
  std::optional<Priority> ack_priority{};             // left out: that of the data
};

// A host's port. CNPs and ACKs go first. Data packets are made when the link can take them, so only
// guest packets queue up in the host.
class Nic final : public Port, public TransportPort {
 public:
  Nic(const Scenario& scenario, PortId id, NicContext& context, Backend& backend);

  [[gnu::flatten]] void arrive(Time now, const Packet& packet) override;
  void expect(const Packet& packet) const override {
    pacer_.prefetch_state(packet.qp, packet.kind != PacketKind::data);
  }
  [[gnu::flatten, gnu::noinline]] void ring(Time now) override;
  void has_more_to_send(Time now, QpId qp) override;
  void evict(QpId qp) { pacer_.evict(qp); }
  // Sends a packet that has been through the host path already.
  void send_guest(Time now, const Packet& packet);
  Bytes guest_backlog(Priority priority) const { return pacer_.guest_backlog(priority); }
  void follow_policy(Time now);
  uint64_t cnps_sent() const { return cnps_sent_; }
  const HostPath& host_path() const { return path_; }
  void order(Time now, QpId qp, const weir_pace_order& order);

  // Pauses the switch on every lossless priority, until each such call has been undone.
  void hold_peer(Time now, bool hold);
  // Adds or lifts a limit on how fast the host takes data. The lowest in force holds.
  void limit_drain(Time now, Rate rate, bool add);

 private:
  friend Port;

  void deliver(Time now, const Packet& arrived);
  void reply(Time now, const Packet& packet) override;
  const Packet* take_next(Time now, PriorityMask blocked);
  Time next_work(PriorityMask blocked) const {
    return without(replying_, blocked) != 0 ? Time() : pacer_.next_work(blocked);
  }
  void queue_reply(Priority priority, const Packet& packet);

  NicContext& context_;
  HostPath& path_;
  bool receiving_ = false;
  PriorityMask replying_ = 0;
  PriorityMask lossless_;
  int holds_ = 0;
  std::unique_ptr<ReceiveBuffer> receive_buffer_;
  uint64_t cnps_sent_ = 0;
  const Scenario& scenario_;
  Scheduler& scheduler_;
  Packet outgoing_;
  Pacer pacer_;
  std::multiset<Rate> drain_limits_;
  std::array<Fifo<Packet>, kPriorities> replies_;
};

}  // namespace weir
