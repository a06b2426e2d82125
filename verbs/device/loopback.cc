#include "weir/verbs/device/loopback.h"

#include <algorithm>

#include "weir/core/config/nic.h"
#include "weir/core/wire/transport_header.h"
#include "weir/verbs/device/adapter.h"

namespace weir::verbs {

class Loopback::End final : public Attachment, public TransportPort {
 public:
  End(Loopback& loop, const Route& own)
      : route(own),
        loop_(loop),
        spec_{.nic = kNoPort,
              .peer_nic = kNoPort,
              .udp_source_port = 0,
              .traffic_class = 0,
              .within_host = true,
              .mtu = static_cast<uint16_t>(own.mtu.count())} {}

  TransportPlace place() override { return {0, spec_, loop_.rate_, loop_.context_, *this}; }
  void serve(Transport* served) override {
    transport = served;
    std::erase(loop_.ready_, this);
  }
  void reply(Time now, const Packet& packet) override { loop_.carry(now, route, packet, {}); }
  void has_more_to_send(Time now, QpId /*qp*/) override {
    if (transport == nullptr || std::ranges::count(loop_.ready_, this) != 0) return;
    loop_.ready_.push_back(this);
    loop_.timer_.expire_by(std::max(now, loop_.free_at_));
  }

  Route route;
  Transport* transport = nullptr;

 private:
  Loopback& loop_;
  QueuePairSpec spec_;
};

std::unique_ptr<Attachment> Loopback::attach(const Route& route) {
  return std::make_unique<End>(*this, route);
}

void Loopback::carry(Time sent, const Route& route, const Packet& packet, RoceFrame frame) {
  if (frame.is_stomped) return;
  frame.source_address = route.own_address;
  frame.destination_address = route.peer_address;
  frame.destination_qp = route.peer_qp;
  write_transport_header(packet, frame);
  // In order, so an ACK waits for the frame that is being sent.
  under_way_.push_back({std::max(sent, free_at_) + kLoopbackDelay, packet, frame,
                        std::vector(frame.payload.begin(), frame.payload.end())});
  timer_.expire_by(under_way_.front().arrival);
}

void Loopback::send_next(Time now) {
  End& end = *ready_.front();
  ready_.pop_front();
  if (!end.transport->can_send(0_B)) return;
  Packet packet;
  const size_t earlier = under_way_.size();
  end.transport->next_packet(now, 0_B, packet);
  free_at_ = now + time_to_send(Bytes(packet.header<RcHeader>().payload_bytes), rate_);
  // The transport may have made an ACK meanwhile, which is to follow this packet.
  std::vector<Looped> answers(under_way_.begin() + static_cast<ptrdiff_t>(earlier),
                              under_way_.end());
  under_way_.resize(earlier);
  carry(now, end.route, packet, adapter_.outgoing());
  for (const Looped& answer : answers) carry(now, end.route, answer.packet, {});
  end.has_more_to_send(now, 0);
}

void Loopback::on_timer(Time now) {
  while (!under_way_.empty() && under_way_.front().arrival <= now) {
    Looped looped = std::move(under_way_.front());
    under_way_.pop_front();
    looped.frame.payload = looped.payload;
    adapter_.receive(now, looped.packet, looped.frame);
  }
  while (!ready_.empty() && free_at_ <= now) send_next(now);
  if (!ready_.empty()) timer_.expire_by(free_at_);
  if (!under_way_.empty()) timer_.expire_by(under_way_.front().arrival);
}

}  // namespace weir::verbs
