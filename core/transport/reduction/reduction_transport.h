#pragma once

#include "weir/core/fifo.h"
#include "weir/core/switch/reduction_header.h"
#include "weir/core/transport/transport.h"

namespace weir {

// One member's end of an in-network all-reduce. Every member sends the same packets, and for each
// gets one result back, which frees a slot in the switches for a later one.
class ReductionTransport final : public Transport {
 public:
  ReductionTransport(const TransportPlace& place, uint32_t slots);

  void post(Time now, Bytes message) override;
  bool is_idle() const override { return messages_.empty(); }
  Bytes partly_received() const override;
  bool can_send(Bytes window) const override;
  Bytes next_payload() const override;
  void next_packet(Time now, Bytes window, Packet& packet) override;
  void receive(Time now, const Packet& packet) override;
  // A tree keeps its NICs.
  void move(Time /*now*/, const QueuePairSpec& /*spec*/, TransportPort& /*port*/) override {}

  void on_timer(Time now);

 private:
  struct Sent {
    Bytes payload;
    bool is_first = false;
    bool has_result = false;
  };

  void restart_timer(Time now);

  QpId id_;
  QueuePairSpec spec_;
  uint32_t slots_;
  TransportContext& context_;
  TransportPort& port_;
  Timer<ReductionTransport> timer_;

  Fifo<PostedMessage> messages_;
  uint32_t sending_ = 0;  // the one that has the next new packet
  uint64_t posted_end_ = 0;
  uint64_t oldest_ = 0;
  Fifo<Sent> sent_;  // from `oldest_` on
  uint64_t results_end_ = 0;
  Fifo<std::pair<uint64_t, Sent>> to_repeat_;
  Time deadline_ = kNever;
  uint32_t timeouts_in_a_row_ = 0;
};

}  // namespace weir
