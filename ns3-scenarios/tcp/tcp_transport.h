#pragma once

#include <memory>

#include "weir/core/transport/transport.h"
#include "weir/ns3-scenarios/model/payloads.h"
#include "weir/ns3-scenarios/tcp/workload_socket.h"

namespace weir::sim {

class TcpTransports;

// One end of a workload's connection under ns-3's TCP. Its socket's segments come down through the
// host's IP stack, and wait here for their turn on the NIC as a queue pair's packets. It has a
// socket from the connection's first message until its last is acknowledged.
class TcpTransport final : public Transport {
 public:
  // `messages` is how many it will be given.
  TcpTransport(const TransportPlace& place, uint64_t messages, TcpTransports& all);
  ~TcpTransport() override;

  // Null unless the connection is open.
  WorkloadSocket* socket() const;
  void take_segment(const Payload& segment);

  void post(Time now, Bytes message) override;
  bool is_idle() const override;
  Bytes partly_received() const override;
  bool can_send(Bytes window) const override;
  Bytes next_payload() const override;
  void next_packet(Time now, Bytes window, Packet& packet) override;
  void receive(Time now, const Packet& packet) override;
  void move(Time now, const QueuePairSpec& spec, TransportPort& port) override;

 private:
  struct Stream;

  TcpTransport& peer() const;
  void open();
  void close_if_done();
  void give_up(ns3::Ptr<ns3::Socket> socket);
  void follow_state(ns3::TcpSocketState::TcpCongState_t before,
                    ns3::TcpSocketState::TcpCongState_t after);
  Packet launch(const Payload& segment, PacketKind kind, Bytes size);
  void feed();
  void report_messages(Time now);

  QpId id_;
  QueuePairSpec spec_;
  uint64_t messages_to_come_;
  TransportContext& context_;
  TransportPort* port_;
  TcpTransports& all_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace weir::sim
