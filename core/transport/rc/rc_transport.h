#pragma once

#include "weir/core/fifo.h"
#include "weir/core/transport/rc/header.h"
#include "weir/core/transport/transport.h"

namespace weir {

// A reliable-connection queue pair: cumulative ACKs on request, one NAK for each gap, go-back-N,
// and a retransmission timer. Packets are numbered in 64 bits here and in 24 on the wire.
// Where switches reorder packets the receiver keeps the early ones, and reports a gap only once it
// has lasted too long to be disorder. A real NIC takes time to make a NAK, and to act on one.
class RcTransport final : public Transport {
 public:
  explicit RcTransport(const TransportPlace& place);

  void post(Time now, Bytes message) override;
  Withdrawn withdraw() override;
  bool is_idle() const override { return oldest_unacknowledged_ == posted_end_; }
  Bytes partly_received() const override { return Bytes(received_of_message_); }
  bool can_send(Bytes window) const override;
  Bytes next_payload() const override;
  void next_packet(Time now, Bytes window, Packet& packet) override;
  void move(Time now, const QueuePairSpec& spec, TransportPort& port) override;
  void receive(Time now, const Packet& packet) override;
  void on_timer(Time now);

 private:
  // The packets that have overtaken the expected one, by how far.
  struct Early {
    Fifo<std::optional<RcHeader>> packets;
    Time waiting_since;
  };

  uint64_t packets_allowed(Bytes window) const;
  void receive_data(Time now, const RcHeader& header);
  void accept(Time now, const RcHeader& header);
  [[gnu::noinline]] void keep_early(Time now, const RcHeader& header, uint32_t ahead);
  [[gnu::noinline]] void accept_early(Time now);
  void receive_ack(Time now, const RcHeader& header);
  void acknowledge_up_to(Time now, uint64_t end);
  void report_gap(Time now);
  void send_nak(Time now);
  void obey_nak(Time now);
  void time_out(Time now);
  void go_back();
  void restart_timer(Time now);
  void answer(Time now, bool nak);
  void address(Packet& packet, PacketKind kind) const;

  QpId id_;
  PortId destination_;
  uint32_t path_hash_;
  uint32_t expected_psn_ = 0;
  uint32_t messages_received_ = 0;
  uint32_t received_of_message_ = 0;
  uint16_t timeouts_in_a_row_ = 0;
  bool gap_reported_ = false;
  bool has_early_ = false;
  uint32_t sending_ = 0;  // the message that holds `next_`
  TransportContext& context_;
  TransportPort* port_;

  uint64_t oldest_unacknowledged_ = 0;
  uint64_t next_ = 0;
  uint64_t sent_end_ = 0;
  uint64_t posted_end_ = 0;
  uint64_t requested_end_ = 0;  // just past the last packet that asked for an ACK
  Time deadline_ = kNever;
  Time resumes_at_ = kNever;  // while it acts on a NAK, it sends nothing
  // Copies, so that most packets need no look at `messages_`, which lies elsewhere in memory.
  PostedMessage current_{};  // out of date once `next_` is outside it
  uint64_t oldest_message_end_ = 0;
  Fifo<PostedMessage> messages_;  // not yet acknowledged in full
  Time timeout_;
  Time first_wait_;  // for an ACK. It doubles up to `timeout_`, and only then do retries count
  Time wait_ = first_wait_;
  uint64_t repeated_end_ = 0;  // just past the packets that the last NAK made it send again
  Time nak_at_ = kNever;
  Timer<RcTransport> timer_;
  std::unique_ptr<Early> early_;
};

}  // namespace weir
