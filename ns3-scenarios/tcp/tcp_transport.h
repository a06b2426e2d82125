#pragma once

#include <ns3/ipv4-interface.h>
#include <ns3/ipv4-route.h>

#include <deque>
#include "weir/core/fifo.h"
#include "weir/core/transport/transport_store.h"
#include "weir/ns3-scenarios/tcp/socket.h"

namespace weir::sim {

// One end of a connection of ns-3's own TCP. Its segments cross the fabric as the model's packets,
// and wait here meanwhile. The handshake takes no time, since jobs open their connections early.
class TcpTransport final : public Transport {
 public:
  TcpTransport(QpId id, const QueuePairSpec& spec, Rate line_rate, TransportContext& context,
               TransportPort& port, TcpSockets& sockets);
  ~TcpTransport() override;

  // Once both ends exist.
  void join(TcpTransport& peer);

  void post(Time now, Bytes message) override;
  bool is_idle() const override { return unacknowledged_.empty(); }
  Bytes partly_received() const override { return received_ - delivered_; }
  bool can_send(Bytes /*window*/) const override { return !outbox_.empty(); }
  Bytes next_payload() const override { return outbox_.front().payload; }
  void next_packet(Time now, Bytes window, Packet& packet) override;
  void receive(Time now, const Packet& packet) override;
  void move(Time now, const QueuePairSpec& spec, TransportPort& port) override;

 private:
  struct Outgoing {
    ns3::Ptr<ns3::Packet> segment;
    Bytes payload;
  };

  void open();
  void accepted(ns3::Ptr<ns3::Socket> socket, const ns3::Address& from);
  void established(ns3::Ptr<ns3::Socket> socket);
  void broken(ns3::Ptr<ns3::Socket> socket);
  void follow_state(ns3::TcpSocketState::TcpCongState_t before,
                    ns3::TcpSocketState::TcpCongState_t after);
  void take_segment(ns3::Ptr<ns3::Packet> segment, ns3::Ipv4Address from, ns3::Ipv4Address to,
                    uint8_t protocol, ns3::Ptr<ns3::Ipv4Route> route);
  void renew_stale_ack(ns3::Packet& segment);
  void hand_up(const ns3::Ptr<ns3::Packet>& segment, Ecn ecn);
  Packet launch(const ns3::Ptr<ns3::Packet>& segment, PacketKind kind, Bytes size);
  ns3::Ptr<ns3::Packet> land(uint64_t number);
  void feed();
  void report_messages(Time now);

  QpId id_;
  QueuePairSpec spec_;
  Rate line_rate_;
  TransportContext& context_;
  TransportPort* port_;
  TcpTransport* peer_ = nullptr;
  TcpSockets& sockets_;
  ns3::Ptr<ns3::Ipv4Interface> interface_;
  // Each end has its own, because ns-3 searches a list of a protocol's sockets for every segment.
  ns3::Ptr<ns3::TcpL4Protocol> protocol_;
  ns3::Ptr<ns3::TcpSocketBase> socket_;  // null until it is connected
  uint32_t send_buffer_ = 0;
  ns3::SequenceNumber32 highest_ack_;

  // Places in the stream.
  Bytes posted_;
  Bytes fed_;
  Bytes sent_;
  Bytes received_;
  Fifo<Bytes> unacknowledged_;  // the ends of messages
  Fifo<Bytes> undelivered_;     // of the peer's
  Bytes delivered_;

  Fifo<Outgoing> outbox_;
  Bytes in_outbox_;
  Fifo<ns3::Ptr<ns3::Packet>> under_way_;
  uint64_t first_under_way_ = 0;
};

class TcpTransports final : public TransportStore {
 public:
  explicit TcpTransports(const TransportSettings& settings) : sockets_(settings) {}

  Transport& create(const TransportPlace& place) override;

 private:
  TcpSockets sockets_;
  std::deque<TcpTransport> ends_;
};

}  // namespace weir::sim
