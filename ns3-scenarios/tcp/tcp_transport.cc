#include "weir/ns3-scenarios/tcp/tcp_transport.h"

#include <fmt/format.h>
#include <ns3/simulator.h>

#include <algorithm>
#include <array>
#include <utility>

#include "weir/core/big_endian.h"
#include "weir/core/fifo.h"
#include "weir/ns3-scenarios/tcp/tcp_transports.h"

namespace weir::sim {
namespace {

// As with Linux's small queues, a socket is given more only while less than this waits in its host.
// Otherwise its whole window would queue up in front of the NIC.
constexpr Bytes kMostWaitingInHost = 128_KiB;

struct SegmentData {
  uint32_t sequence;
  Bytes length;
};

// From the bytes, since ns3::TcpHeader allocates each option that it reads.
SegmentData data_of(const ns3::Packet& ip_packet) {
  constexpr uint32_t kTcp = 20;  // ns-3's IP header has no options
  std::array<uint8_t, kTcp + 13> start{};
  ip_packet.CopyData(start.data(), start.size());
  return {static_cast<uint32_t>(load_big_endian(start, kTcp + 4, 4)),
          Bytes(ip_packet.GetSize() - kTcp - 4 * (uint32_t{start[kTcp + 12]} >> 4U))};
}

}  // namespace

struct TcpTransport::Stream {
  struct Outgoing {
    Payload segment;
    Bytes length;
  };

  ns3::Ptr<WorkloadSocket> socket;
  Fifo<Outgoing> outbox;
  Bytes in_outbox;

  // Places in the stream.
  Bytes posted;
  Bytes fed;
  Bytes sent;
  Fifo<Bytes> unacknowledged;  // the ends of messages
  // And in the peer's.
  Bytes received;
  Bytes delivered;
  Fifo<Bytes> undelivered;
};

TcpTransport::TcpTransport(const TransportPlace& place, uint64_t messages, TcpTransports& all)
    : id_(place.qp),
      spec_(place.spec),
      messages_to_come_(messages),
      context_(place.context),
      port_(&place.port),
      all_(all) {}

TcpTransport::~TcpTransport() = default;

TcpTransport& TcpTransport::peer() const { return all_.end_of(far_qp(id_)); }

WorkloadSocket* TcpTransport::socket() const {
  return stream_ ? ns3::PeekPointer(stream_->socket) : nullptr;
}

bool TcpTransport::is_idle() const { return !stream_ || stream_->unacknowledged.empty(); }

Bytes TcpTransport::partly_received() const {
  return stream_ ? stream_->received - stream_->delivered : 0_B;
}

bool TcpTransport::can_send(Bytes /*window*/) const { return stream_ && !stream_->outbox.empty(); }

Bytes TcpTransport::next_payload() const { return stream_->outbox.front().length; }

void TcpTransport::move(Time now, const QueuePairSpec& spec, TransportPort& port) {
  spec_ = spec;
  port_ = &port;
  port_->has_more_to_send(now, id_);
}

void TcpTransport::open() {
  stream_ = std::make_unique<Stream>();
  stream_->socket = all_.make_socket(id_);
  socket()->SetCloseCallbacks({}, ns3::MakeCallback(&TcpTransport::give_up, this));
  socket()->TraceConnectWithoutContext("CongState",
                                       ns3::MakeCallback(&TcpTransport::follow_state, this));
}

void TcpTransport::close_if_done() {
  const std::array ends{this, &peer()};
  for (const TcpTransport* end : ends) {
    if (end->messages_to_come_ > 0 || !end->is_idle()) return;
  }
  for (TcpTransport* end : ends) std::exchange(end->stream_, nullptr)->socket->abandon();
}

void TcpTransport::give_up(ns3::Ptr<ns3::Socket> /*socket*/) {
  context_.listener.failed(context_.scheduler.now(), id_,
                           fmt::format("TCP gave up after {} retries", context_.settings.retries));
}

void TcpTransport::follow_state(ns3::TcpSocketState::TcpCongState_t /*before*/,
                                ns3::TcpSocketState::TcpCongState_t after) {
  if (after == ns3::TcpSocketState::CA_LOSS) ++context_.counters.timeouts;
}

void TcpTransport::post(Time now, Bytes message) {
  WEIR_ASSERT(messages_to_come_ > 0);
  --messages_to_come_;
  context_.listener.sent(now, id_);
  if (!stream_) {
    open();
    peer().open();
  }
  stream_->posted += message;
  stream_->unacknowledged.push(stream_->posted);
  peer().stream_->undelivered.push(stream_->posted);
  // The socket's timers take the context of the event that feeds it, which may be a barrier's.
  const uint32_t node = socket()->GetNode()->GetId();
  if (ns3::Simulator::GetContext() == node) return feed();
  ns3::Simulator::ScheduleWithContext(node, ns3::Time(), &TcpTransport::feed, this);
}

void TcpTransport::feed() {
  if (!stream_) return;
  Stream& stream = *stream_;
  const Bytes room = std::min(kMostWaitingInHost - stream.in_outbox - (stream.fed - stream.sent),
                              Bytes(socket()->GetTxAvailable()));
  // Whole segments, or the end of what there is.
  const Bytes mtu = context_.settings.mtu;
  const Bytes more = std::min(stream.posted - stream.fed, mtu * (room.count() / mtu.count()));
  if (more > 0_B && socket()->Send(ns3::Create<ns3::Packet>(more.count()), 0) >= 0)
    stream.fed += more;
}

void TcpTransport::take_segment(const Payload& segment) {
  const Time now = context_.scheduler.now();
  const auto [sequence, length] = data_of(*segment.packet);
  if (length == 0_B)
    return port_->reply(now, launch(segment, PacketKind::ack, context_.settings.framing.ack));
  // Sequence numbers start at 1, after the SYN, and wrap.
  const uint32_t end = sequence - 1 + static_cast<uint32_t>(length.count());
  const Bytes fresh(static_cast<int32_t>(end - static_cast<uint32_t>(stream_->sent.count())));
  if (fresh < length) ++context_.counters.retransmissions;
  stream_->sent += std::max(0_B, fresh);
  stream_->outbox.push({segment, length});
  stream_->in_outbox += length;
  port_->has_more_to_send(now, id_);
}

Packet TcpTransport::launch(const Payload& segment, PacketKind kind, Bytes size) {
  Packet packet = addressed_from(id_, spec_, kind);
  packet.set_size(size);
  all_.payloads().load(packet, segment);
  return packet;
}

void TcpTransport::next_packet(Time /*now*/, Bytes /*window*/, Packet& packet) {
  const auto [segment, length] = std::exchange(stream_->outbox.front(), {});
  stream_->outbox.drop_front();
  stream_->in_outbox -= length;
  packet = launch(segment, PacketKind::data,
                  std::max(kMinimumFrame, context_.settings.framing.data_frame(length, false)));
  feed();
}

void TcpTransport::receive(Time now, const Packet& packet) {
  all_.nic(packet.destination).hand_up(packet);
  if (!stream_) return;
  feed();
  while (socket()->GetRxAvailable() > 0) {
    const Bytes read(socket()->Recv(UINT32_MAX, 0)->GetSize());
    stream_->received += read;
    context_.counters.received += read;
  }
  report_messages(now);
  close_if_done();
}

void TcpTransport::report_messages(Time now) {
  Stream& stream = *stream_;
  while (!stream.undelivered.empty() && stream.undelivered.front() <= stream.received) {
    const Bytes end = stream.undelivered.pop();
    context_.listener.delivered(now, far_qp(id_), end - std::exchange(stream.delivered, end));
  }
  while (!is_idle() && stream.unacknowledged.front() <= stream.fed - socket()->unacknowledged()) {
    stream.unacknowledged.drop_front();
    context_.listener.acknowledged(now, id_);
  }
}

}  // namespace weir::sim
