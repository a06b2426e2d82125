#include "weir/ns3-scenarios/tcp/tcp_transport.h"

#include <fmt/format.h>
#include <ns3/inet-socket-address.h>
#include <ns3/ipv4-l3-protocol.h>
#include <ns3/node.h>
#include <ns3/simulator.h>
#include <ns3/tcp-header.h>

#include <algorithm>

#include "weir/ns3-scenarios/model/ns3_engine.h"

namespace weir::sim {
namespace {

constexpr uint16_t kListeningPort = 1;
// As with Linux's small queues, a socket is given more only while less than this waits in its host.
// Otherwise its whole window would queue up in front of the NIC.
constexpr Bytes kMostWaitingInHost = 128_KiB;
// A segment that this many later ones have overtaken is lost, and is forgotten.
constexpr uint64_t kMostOvertaken = 65'536;

Time present() { return from_ns3(ns3::Simulator::Now()); }

}  // namespace

TcpTransport::TcpTransport(QpId id, const QueuePairSpec& spec, Rate line_rate,
                           TransportContext& context, TransportPort& port, TcpSockets& sockets)
    : id_(id),
      spec_(spec),
      line_rate_(line_rate),
      context_(context),
      port_(&port),
      sockets_(sockets),
      interface_(sockets.node()->GetObject<ns3::Ipv4L3Protocol>()->GetInterface(0)) {}

TcpTransport::~TcpTransport() {
  if (protocol_) protocol_->Dispose();  // it and its sockets hold each other
}

void TcpTransport::join(TcpTransport& peer) {
  peer_ = &peer;
  peer.peer_ = this;
}

void TcpTransport::move(Time now, const QueuePairSpec& spec, TransportPort& port) {
  spec_ = spec;
  port_ = &port;
  port_->has_more_to_send(now, id_);
}

void TcpTransport::open() {
  for (TcpTransport* end : {this, peer_}) {
    end->protocol_ = ns3::CreateObject<ns3::TcpL4Protocol>();
    end->protocol_->SetNode(sockets_.node());
    end->protocol_->SetDownTarget(ns3::MakeCallback(&TcpTransport::take_segment, end));
  }
  const ns3::InetSocketAddress address(ns3::Ipv4Address::GetLoopback(), kListeningPort);
  const auto listener = sockets_.make(peer_->protocol_, peer_->line_rate_);
  listener->SetAcceptCallback({}, ns3::MakeCallback(&TcpTransport::accepted, peer_));
  listener->Bind(address);
  listener->Listen();
  const auto socket = sockets_.make(protocol_, line_rate_);
  socket->SetConnectCallback(ns3::MakeCallback(&TcpTransport::established, this), {});
  socket->Connect(address);
}

// NOLINTBEGIN(performance-unnecessary-value-param): ns-3's callbacks have these signatures.
void TcpTransport::accepted(ns3::Ptr<ns3::Socket> socket, const ns3::Address& /*from*/) {
  established(socket);
}

void TcpTransport::established(ns3::Ptr<ns3::Socket> socket) {
  socket_ = ns3::DynamicCast<ns3::TcpSocketBase>(socket);
  socket_->SetCloseCallbacks({}, ns3::MakeCallback(&TcpTransport::broken, this));
  socket_->TraceConnectWithoutContext("CongState",
                                      ns3::MakeCallback(&TcpTransport::follow_state, this));
  send_buffer_ = socket_->GetTxAvailable();
  feed();
  peer_->feed();  // which may have waited for this end of the handshake
}

void TcpTransport::broken(ns3::Ptr<ns3::Socket> /*socket*/) {
  context_.listener.failed(present(), id_,
                           fmt::format("TCP gave up after {} retries", context_.settings.retries));
}

void TcpTransport::take_segment(ns3::Ptr<ns3::Packet> segment, ns3::Ipv4Address /*from*/,
                                ns3::Ipv4Address /*to*/, uint8_t /*protocol*/,
                                ns3::Ptr<ns3::Ipv4Route> /*route*/) {
  ns3::TcpHeader header;
  const Bytes payload(segment->GetSize() - segment->PeekHeader(header));
  if (payload == 0_B) {
    if (peer_->socket_ && socket_)
      return port_->reply(present(),
                          launch(segment, PacketKind::ack, context_.settings.framing.ack));
    ns3::Simulator::ScheduleNow(
        [peer = peer_, segment] { peer->hand_up(segment, Ecn::not_capable); });
    return;
  }
  // Sequence numbers start at 1, after the SYN, and wrap.
  const uint32_t end =
      header.GetSequenceNumber().GetValue() - 1 + static_cast<uint32_t>(payload.count());
  const Bytes fresh(static_cast<int32_t>(end - static_cast<uint32_t>(sent_.count())));
  if (fresh < payload) ++context_.counters.retransmissions;
  sent_ += std::max(0_B, fresh);
  outbox_.push({segment, payload});
  in_outbox_ += payload;
  port_->has_more_to_send(present(), id_);
}
// NOLINTEND(performance-unnecessary-value-param)

void TcpTransport::follow_state(ns3::TcpSocketState::TcpCongState_t /*before*/,
                                ns3::TcpSocketState::TcpCongState_t after) {
  if (after == ns3::TcpSocketState::CA_LOSS) ++context_.counters.timeouts;
}

void TcpTransport::post(Time now, Bytes message) {
  context_.listener.sent(now, id_);
  posted_ += message;
  unacknowledged_.push(posted_);
  peer_->undelivered_.push(posted_);
  if (!protocol_) open();
  feed();
}

void TcpTransport::feed() {
  if (!socket_ || !peer_->socket_) return;
  const Bytes room =
      std::min(kMostWaitingInHost - in_outbox_ - (fed_ - sent_), Bytes(socket_->GetTxAvailable()));
  // Whole segments, or the end of what there is.
  const Bytes mtu = context_.settings.mtu;
  const Bytes more = std::min(posted_ - fed_, mtu * (room.count() / mtu.count()));
  if (more > 0_B && socket_->Send(ns3::Create<ns3::Packet>(more.count()), 0) >= 0) fed_ += more;
}

Packet TcpTransport::launch(const ns3::Ptr<ns3::Packet>& segment, PacketKind kind, Bytes size) {
  Packet packet = addressed_from(id_, spec_, kind);
  packet.set_header(first_under_way_ + under_way_.size());
  packet.set_size(size);
  under_way_.push(segment);
  return packet;
}

ns3::Ptr<ns3::Packet> TcpTransport::land(uint64_t number) {
  if (number < first_under_way_) return nullptr;
  const auto segment =
      std::exchange(under_way_[static_cast<uint32_t>(number - first_under_way_)], nullptr);
  while (!under_way_.empty() &&
         (!under_way_.front() || first_under_way_ + kMostOvertaken < number)) {
    under_way_.front() = nullptr;
    under_way_.drop_front();
    ++first_under_way_;
  }
  return segment;
}

void TcpTransport::next_packet(Time /*now*/, Bytes /*window*/, Packet& packet) {
  const auto [segment, payload] = std::exchange(outbox_.front(), {});
  outbox_.drop_front();
  in_outbox_ -= payload;
  packet = launch(segment, PacketKind::data,
                  std::max(kMinimumFrame, context_.settings.framing.data_frame(payload, false)));
  feed();
}

// A bare ACK overtakes the data that waits in its host. TCP is to ignore only the older
// acknowledgement that the data bears, but ns-3 discards the data with it.
void TcpTransport::renew_stale_ack(ns3::Packet& segment) {
  ns3::TcpHeader header;
  const bool has_data = segment.PeekHeader(header) < segment.GetSize();
  highest_ack_ = std::max(highest_ack_, header.GetAckNumber());
  if (!has_data || header.GetAckNumber() == highest_ack_) return;
  ns3::TcpHeader renewed;
  segment.RemoveHeader(renewed);
  renewed.SetAckNumber(highest_ack_);
  segment.AddHeader(renewed);
}

void TcpTransport::hand_up(const ns3::Ptr<ns3::Packet>& segment, Ecn ecn) {
  ns3::Ipv4Header header;
  header.SetSource(ns3::Ipv4Address::GetLoopback());
  header.SetDestination(ns3::Ipv4Address::GetLoopback());
  header.SetEcn(static_cast<ns3::Ipv4Header::EcnType>(ecn));
  protocol_->Receive(segment, header, interface_);
  feed();
}

void TcpTransport::receive(Time now, const Packet& packet) {
  const ns3::Ptr<ns3::Packet> segment = peer_->land(packet.header<uint64_t>());
  if (!segment) return;
  renew_stale_ack(*segment);
  hand_up(segment, packet.ecn);
  while (socket_->GetRxAvailable() > 0) {
    const Bytes read(socket_->Recv(UINT32_MAX, 0)->GetSize());
    received_ += read;
    context_.counters.received += read;
  }
  report_messages(now);
}

void TcpTransport::report_messages(Time now) {
  while (!undelivered_.empty() && undelivered_.front() <= received_) {
    const Bytes end = undelivered_.pop();
    context_.listener.delivered(now, far_qp(id_), end - std::exchange(delivered_, end));
  }
  while (!unacknowledged_.empty() &&
         unacknowledged_.front() <= fed_ - Bytes(send_buffer_ - socket_->GetTxAvailable())) {
    unacknowledged_.drop_front();
    context_.listener.acknowledged(now, id_);
  }
}

Transport& TcpTransports::create(const TransportPlace& place) {
  TcpTransport& end = ends_.emplace_back(place.qp, place.spec, place.line_rate, place.context,
                                         place.port, sockets_);
  // A reduction tree's member has no first end.
  if (place.qp % 2 != 0 && place.spec.nic != place.spec.peer_nic) end.join(ends_[ends_.size() - 2]);
  return end;
}

}  // namespace weir::sim
