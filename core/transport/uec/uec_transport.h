#pragma once

#include <set>

#include "weir/core/transport/transport.h"
#include "weir/core/transport/uec/nscc.h"
#include "weir/core/transport/uec/path_selector.h"
#include "weir/core/transport/uec/receiver.h"

namespace weir {

// Ultra Ethernet's reliable unordered delivery. Each packet may take another path. One that a
// switch trims is refused with a NACK, one that vanishes times out, and either alone is sent again.
class UecTransport final : public Transport {
 public:
  explicit UecTransport(const TransportPlace& place);

  void post(Time now, Bytes message) override;
  bool is_idle() const override { return messages_.empty(); }
  // NSCC has its own window.
  Bytes partly_received() const override { return received_of_message_; }
  bool can_send(Bytes window) const override;
  Bytes next_payload() const override;
  void next_packet(Time now, Bytes window, Packet& packet) override;
  void receive(Time now, const Packet& packet) override;
  void move(Time now, const QueuePairSpec& spec, TransportPort& port) override;

  void on_timer(Time now);

 private:
  struct Sent {
    enum class State : uint8_t { in_flight, lost, acknowledged };
    UecData header;
    Bytes size;
    Time at;
    State state = State::lost;
  };

  // A packet can be overdue only once it, or a later one, has asked for an ACK.
  struct Watched {
    uint64_t number = 0;
    uint8_t attempt = 0;
    Time since;
  };

  bool has_room() const;
  uint64_t take_new_packet();
  void watch(Time now, uint64_t number, const UecData& header);
  // Null once it and all before it have been acknowledged.
  Sent* find(uint64_t number);
  bool is_outstanding(const Watched& watched);
  void receive_data(Time now, const Packet& packet);
  void receive_answer(Time now, const UecAnswer& answer);
  Bytes acknowledge(uint64_t number);
  void leave_flight(Sent& sent);
  void give_up_on(uint64_t number);
  void finish_messages(Time now);
  Packet addressed(PacketKind kind, uint8_t entropy) const;
  Time timeout() const;

  QpId id_;
  QueuePairSpec spec_;
  TransportContext& context_;
  TransportPort* port_;
  Nscc nscc_;
  PathSelector paths_;
  Timer<UecTransport> timer_;

  Fifo<PostedMessage> messages_;  // not yet acknowledged in full
  uint32_t sending_ = 0;          // the one that has the next new packet
  uint64_t posted_end_ = 0;
  uint64_t oldest_ = 0;
  Fifo<Sent> sent_;  // from `oldest_` on
  std::set<uint64_t> lost_;
  Bytes in_flight_;
  uint32_t requests_in_flight_ = 0;
  Fifo<Watched> watched_;
  uint32_t unasked_ = 0;  // of the last in `watched_`
  uint32_t timeouts_in_a_row_ = 0;
  Time last_timeout_;

  UecReceiver receiver_;
  Bytes received_of_message_;
};

}  // namespace weir
