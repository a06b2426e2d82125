#include "weir/core/transport/uec/uec_transport.h"

#include <fmt/format.h>

#include "weir/core/random.h"

namespace weir {

UecTransport::UecTransport(const TransportPlace& place)
    : id_(place.qp),
      spec_(place.spec),
      context_(place.context),
      port_(&place.port),
      nscc_(context_.settings, place.line_rate),
      paths_(context_.settings.uec.paths),
      timer_(context_.scheduler, *this) {}

void UecTransport::move(Time now, const QueuePairSpec& spec, TransportPort& port) {
  spec_ = spec;
  port_ = &port;
  for (uint32_t i = 0; i < sent_.size(); ++i) {
    if (sent_[i].state == Sent::State::in_flight) give_up_on(oldest_ + i);
  }
  port_->has_more_to_send(now, id_);
}

Packet UecTransport::addressed(PacketKind kind, uint8_t entropy) const {
  Packet packet = addressed_from(id_, spec_, kind);
  packet.path_hash = static_cast<uint32_t>(hash_of(packet.path_hash, entropy));
  return packet;
}

void UecTransport::post(Time now, Bytes message) {
  messages_.push(PostedMessage::starting_at(posted_end_, message, context_.settings.mtu));
  posted_end_ = messages_[messages_.size() - 1].end;
  port_->has_more_to_send(now, id_);
}

bool UecTransport::has_room() const {
  const TransportSettings& settings = context_.settings;
  const Bytes window =
      settings.window == 0_B ? nscc_.window() : std::min(nscc_.window(), settings.window);
  return in_flight_ + settings.largest_frame() <= window;
}

bool UecTransport::can_send(Bytes /*window*/) const {
  if (lost_.empty() && oldest_ + sent_.size() == posted_end_) return false;
  // A window that shrank may close on packets that asked for no ACK; one more must then ask.
  return has_room() || requests_in_flight_ == 0;
}

Bytes UecTransport::next_payload() const {
  if (!lost_.empty())
    return Bytes(sent_[static_cast<uint32_t>(*lost_.begin() - oldest_)].header.payload_bytes);
  return messages_[sending_].payload_of(oldest_ + sent_.size(), context_.settings.mtu);
}

uint64_t UecTransport::take_new_packet() {
  const TransportSettings& settings = context_.settings;
  const uint64_t number = oldest_ + sent_.size();
  const PostedMessage& message = messages_[sending_];
  const Bytes payload = message.payload_of(number, settings.mtu);
  const UecData header{.psn = static_cast<uint32_t>(number),
                       .payload_bytes = static_cast<uint16_t>(payload.count()),
                       .last = number + 1 == message.end};
  sent_.push({header, settings.framing.data_frame(payload, number == message.first), Time()});
  if (header.last) ++sending_;
  return number;
}

void UecTransport::next_packet(Time now, Bytes /*window*/, Packet& packet) {
  const bool is_repeat = !lost_.empty();
  const uint64_t number = is_repeat ? lost_.extract(lost_.begin()).value() : take_new_packet();
  Sent& sent = sent_[static_cast<uint32_t>(number - oldest_)];
  sent.at = now;
  sent.state = Sent::State::in_flight;
  in_flight_ += sent.size;

  UecData& header = sent.header;
  if (is_repeat) {
    header.attempt = (header.attempt + 1) & kUecAttemptMask;
    ++context_.counters.retransmissions;
  } else if (header.last) {
    context_.listener.sent(now, id_);
  }
  header.entropy = paths_.next();
  header.ack_requested =
      is_repeat || header.last || !has_room() || unasked_ + 1 >= context_.settings.ack_every;
  watch(now, number, header);

  packet = addressed(PacketKind::data, header.entropy);
  packet.set_header(header);
  packet.set_size(sent.size);
}

void UecTransport::watch(Time now, uint64_t number, const UecData& header) {
  watched_.push({number, header.attempt, now});
  ++unasked_;
  if (!header.ack_requested) return;
  ++requests_in_flight_;
  for (; unasked_ > 0; --unasked_) watched_[watched_.size() - unasked_].since = now;
  timer_.expire_by(now + timeout());
}

UecTransport::Sent* UecTransport::find(uint64_t number) {
  return number - oldest_ < sent_.size() ? &sent_[static_cast<uint32_t>(number - oldest_)]
                                         : nullptr;
}

bool UecTransport::is_outstanding(const Watched& watched) {
  const Sent* sent = find(watched.number);
  return sent != nullptr && sent->state == Sent::State::in_flight &&
         sent->header.attempt == watched.attempt;
}

void UecTransport::receive(Time now, const Packet& packet) {
  if (packet.kind == PacketKind::ack) {
    receive_answer(now, packet.header<UecAnswer>());
  } else {
    receive_data(now, packet);
  }
}

void UecTransport::receive_data(Time now, const Packet& packet) {
  std::optional<UecAnswer> answer = receiver_.take(packet);
  while (const std::optional<UecData> data = receiver_.pop()) {
    received_of_message_ += Bytes(data->payload_bytes);
    context_.counters.received += Bytes(data->payload_bytes);
    if (data->last)
      context_.listener.delivered(now, far_qp(id_), std::exchange(received_of_message_, 0_B));
  }
  if (!answer) return;
  answer->expected = receiver_.expected();
  Packet reply = addressed(PacketKind::ack, answer->entropy);
  reply.set_header(*answer);
  reply.set_size(context_.settings.framing.ack);
  port_->reply(now, reply);
}

void UecTransport::receive_answer(Time now, const UecAnswer& answer) {
  const auto number_of = [&](uint32_t psn, int64_t offset = 0) {
    return oldest_ + static_cast<uint64_t>(uec_distance(oldest_, psn) + offset);
  };
  const uint64_t number = number_of(answer.psn);
  const Sent* named = is_outstanding({number, answer.attempt, now}) ? find(number) : nullptr;
  Nscc::Ack ack{0_B, std::nullopt, answer.is_marked};
  if (named != nullptr && !answer.is_nack) ack.round_trip = now - named->at;

  if (!answer.is_nack) ack.acknowledged += acknowledge(number);
  for (const int16_t offset : answer.others) {
    if (offset != 0) ack.acknowledged += acknowledge(number_of(answer.psn, offset));
  }
  for (int32_t i = 0; i < uec_distance(oldest_, answer.expected); ++i)
    ack.acknowledged += acknowledge(oldest_ + static_cast<uint64_t>(i));

  if (!answer.is_nack || ack.acknowledged > 0_B) nscc_.on_ack(now, ack, in_flight_);
  if (answer.is_nack && named != nullptr && named->state == Sent::State::in_flight) {
    nscc_.on_trim(now, named->size, in_flight_);
    give_up_on(number);
  }
  paths_.learn(answer.entropy, answer.is_nack || answer.is_marked ? PathSelector::News::congested
                                                                  : PathSelector::News::clear);
  timeouts_in_a_row_ = 0;
  finish_messages(now);
  port_->has_more_to_send(now, id_);
}

void UecTransport::leave_flight(Sent& sent) {
  in_flight_ -= sent.size;
  if (sent.header.ack_requested) --requests_in_flight_;
}

Bytes UecTransport::acknowledge(uint64_t number) {
  Sent* sent = find(number);
  if (sent == nullptr || sent->state == Sent::State::acknowledged) return 0_B;
  if (sent->state == Sent::State::lost) {
    lost_.erase(number);
  } else {
    leave_flight(*sent);
  }
  sent->state = Sent::State::acknowledged;
  return sent->size;
}

void UecTransport::give_up_on(uint64_t number) {
  Sent& sent = sent_[static_cast<uint32_t>(number - oldest_)];
  leave_flight(sent);
  sent.state = Sent::State::lost;
  lost_.insert(number);
}

void UecTransport::finish_messages(Time now) {
  for (; !sent_.empty() && sent_.front().state == Sent::State::acknowledged; ++oldest_)
    sent_.drop_front();
  while (watched_.size() > unasked_ && !is_outstanding(watched_.front())) watched_.drop_front();

  while (!messages_.empty() && messages_.front().end <= oldest_) {
    messages_.drop_front();
    --sending_;
    context_.listener.acknowledged(now, id_);
  }
}

Time UecTransport::timeout() const { return context_.settings.timeout_after(timeouts_in_a_row_); }

void UecTransport::on_timer(Time now) {
  const Time limit = timeout();
  std::optional<Time> last_lost;
  for (; watched_.size() > unasked_; watched_.drop_front()) {
    const Watched& watched = watched_.front();
    if (!is_outstanding(watched)) continue;
    if (now < watched.since + limit) {
      timer_.expire_by(watched.since + limit);
      break;
    }
    const Sent& sent = sent_[static_cast<uint32_t>(watched.number - oldest_)];
    nscc_.on_timeout(sent.size);
    paths_.learn(sent.header.entropy, PathSelector::News::lost);
    give_up_on(watched.number);
    last_lost = watched.since;
  }
  if (!last_lost) return;
  // The rest of a window that is lost together is no new try.
  if (*last_lost >= last_timeout_) {
    last_timeout_ = now;
    ++context_.counters.timeouts;
    if (++timeouts_in_a_row_ > context_.settings.retries) {
      context_.listener.failed(now, id_,
                               fmt::format("no ACK came in {} tries, of which the last took {}",
                                           timeouts_in_a_row_, approximately(limit)));
      return;
    }
  }
  port_->has_more_to_send(now, id_);
}

}  // namespace weir
