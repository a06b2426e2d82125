#pragma once

#include "weir/core/fifo.h"
#include "weir/core/transport/rc/rc_program.h"
#include "weir/core/transport/transport.h"

namespace weir {

// A reliable-connection queue pair: cumulative ACKs on request, one NAK for each gap, go-back-N,
// and a retransmission timer. Packets are numbered in 64 bits here and in 24 on the wire.
// Where switches reorder packets the receiver keeps the early ones, and reports a gap only once it
// has lasted too long to be disorder. A real NIC takes time to make a NAK, and to act on one.
class RcTransport final : public Transport {
 public:
  explicit RcTransport(const TransportPlace& place);

  // These four are for a program's queue pair. The program hears of it in place of the listener.
  RcTransport(const TransportPlace& place, RcProgram& program, uint32_t expected_psn);
  // Before its first message.
  void start_sending(const RcSending& sending);
  // It does nothing more. Its timer may still fire, so it must be kept until quiet_from().
  void close();
  Time quiet_from() const { return last_alarm_; }

  void post(Time now, Bytes message) override { post_message(now, {message}); }
  void post_message(Time now, const Message& message) override;
  Withdrawn withdraw() override;
  bool is_idle() const override {
    return oldest_unacknowledged_ == posted_end_ && !has_responses();
  }
  Bytes partly_received() const override {
    return Bytes(received_of_message_) + (has_reads_ ? reads_->received : 0_B);
  }
  bool can_send(Bytes window) const override { return can_request(window) || has_responses(); }
  Bytes next_payload() const override;
  void next_packet(Time now, Bytes window, Packet& packet) override;
  void move(Time now, const QueuePairSpec& spec, TransportPort& port) override;
  void receive(Time now, const Packet& packet) override;
  void on_timer(Time now);

 private:
  struct Request : PostedMessage {
    RdmaOperation operation;
    bool has_immediate;
  };
  // The packets that have overtaken the expected one, by how far.
  struct Early {
    Fifo<std::optional<RcHeader>> packets;
    Time waiting_since;
  };
  // What is yet to be sent for one of the peer's READs.
  struct Response {
    RemotePlace place;
    Bytes left;
    uint32_t psn = 0;
    uint32_t last_psn = 0;
    uint32_t messages_done = 0;
    bool is_repeat = false;
    bool has_begun = false;
  };
  struct Reads {
    // Of its own.
    uint32_t posted = 0;
    uint32_t under_way = 0;
    Bytes received;
    bool has_asked_again = false;
    // Of its peer's.
    Fifo<Response> responses;
    std::optional<RcHeader> held_answer;  // it must not overtake them
    bool responded_last = false;          // responses and requests take turns
  };

  uint64_t packets_allowed(Bytes window) const;
  bool can_request(Bytes window) const;
  void next_request(Time now, Bytes window, Packet& packet);
  void receive_request(Time now, const RcHeader& header);
  void accept(Time now, const RcHeader& header);
  [[gnu::noinline]] void keep_early(Time now, const RcHeader& header, uint32_t ahead);
  [[gnu::noinline]] void accept_early(Time now);
  void receive_ack(Time now, const RcHeader& header);
  void acknowledge_up_to(Time now, uint64_t end);
  void report_gap(Time now);
  void send_nak(Time now);
  [[gnu::noinline]] void refuse(Time now, uint32_t psn, uint8_t syndrome);
  void obey_nak(Time now);
  [[gnu::noinline]] void obey_refusal(Time now, uint8_t syndrome);
  void time_out(Time now);
  void go_back();
  void restart_timer(Time now);
  void set_alarm(Time at);
  void acknowledge(Time now);
  void answer(Time now, RcHeader header);
  void send_answer(Time now, const RcHeader& header);
  void address(Packet& packet, PacketKind kind) const;
  void count(RcEvent event) const {
    if (program_ != nullptr) program_->count(event);
  }

  // These are in rc_reads.cc.
  Reads& reads();
  bool has_responses() const { return has_reads_ && !reads_->responses.empty(); }
  [[gnu::noinline]] bool responds_next(Bytes window) const;
  [[gnu::noinline]] bool waits_for_earlier_reads() const;
  [[gnu::noinline]] Bytes ask_to_read();  // returns how much
  [[gnu::noinline]] uint64_t first_awaited_response() const;
  [[gnu::noinline]] void receive_response(Time now, const RcHeader& header);
  [[gnu::noinline]] void miss_response(Time now);
  [[gnu::noinline]] void serve_read(Time now, const RcHeader& header, bool is_repeat);
  [[gnu::noinline]] void next_response(Time now, Packet& packet);

  QpId id_;
  PortId destination_;
  uint32_t path_hash_;
  uint32_t expected_psn_ = 0;
  uint32_t messages_received_ = 0;
  uint32_t received_of_message_ = 0;
  bool gap_reported_ = false;
  bool has_early_ = false;
  bool has_reads_ = false;
  bool is_closed_ = false;
  uint32_t sending_ = 0;  // the message that holds `next_`
  TransportContext& context_;
  TransportPort* port_;
  RcProgram* program_ = nullptr;

  uint64_t oldest_unacknowledged_ = 0;
  uint64_t next_ = 0;
  uint64_t sent_end_ = 0;
  uint64_t posted_end_ = 0;
  uint64_t requested_end_ = 0;  // just past the last packet that asked for an ACK
  Time deadline_ = kNever;
  Time resumes_at_ = kNever;  // while it acts on a NAK, it sends nothing
  Bytes mtu_;
  // Copies, so that most packets need no look at `messages_`, which lies elsewhere in memory.
  Request current_{};  // out of date once `next_` is outside it
  uint64_t oldest_message_end_ = 0;
  Fifo<Request> messages_;  // not yet acknowledged in full
  Time timeout_;
  Time first_wait_;  // for an ACK. It doubles up to `timeout_`, and only then do retries count
  Time wait_ = first_wait_;
  Time last_alarm_;
  Timer<RcTransport> timer_;
  uint32_t timeouts_in_a_row_ = 0;
  uint32_t rnr_naks_in_a_row_ = 0;
  uint32_t retries_;
  uint32_t rnr_retries_ = RcSending::kEndlessRnrRetries;
  uint32_t reads_at_once_;
  bool is_refusing_ = false;   // it has a NAK to send that ends the connection
  uint64_t repeated_end_ = 0;  // just past the packets that the last NAK made it send again
  Time nak_at_ = kNever;
  std::unique_ptr<Early> early_;
  std::unique_ptr<Reads> reads_;
};

}  // namespace weir
