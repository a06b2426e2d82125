#include "weir/core/transport/rc/rc_transport.h"

#include <fmt/format.h>

#include <algorithm>
#include "weir/core/topology/routing.h"

namespace weir {
namespace {

// Half the PSN space lies ahead and half behind, so no more than this may be in flight.
constexpr uint32_t kHalfPsnSpace = 1U << 23U;
// A gap that lasts for this part of the timeout is taken for a loss.
constexpr int64_t kDisorderInTimeout = 8;

uint32_t psn_of(uint64_t number) { return static_cast<uint32_t>(number) & kPsnMask; }
uint32_t psn_distance(uint32_t from, uint32_t to) { return (to - from) & kPsnMask; }

Time first_wait(const TransportPlace& place) {
  const TransportSettings& settings = place.context.settings;
  const Time timeout = settings.timeout_of(place.spec);
  const Time adaptive = settings.nic.adaptive_timeout;
  return adaptive != Time() && place.port.is_lossy(place.qp) ? std::min(adaptive, timeout)
                                                             : timeout;
}

}  // namespace

RcTransport::RcTransport(const TransportPlace& place)
    : id_(place.qp),
      destination_(place.spec.peer_nic),
      path_hash_(path_hash_of(place.spec)),
      context_(place.context),
      port_(&place.port),
      timeout_(context_.settings.timeout_of(place.spec)),
      first_wait_(first_wait(place)),
      timer_(context_.scheduler, *this) {}

void RcTransport::move(Time now, const QueuePairSpec& spec, TransportPort& port) {
  destination_ = spec.peer_nic;
  path_hash_ = path_hash_of(spec);
  port_ = &port;
  go_back();
  port_->has_more_to_send(now, id_);
}

void RcTransport::address(Packet& packet, PacketKind kind) const {
  packet.qp = far_qp(id_);
  packet.destination = destination_;
  packet.path_hash = path_hash_;
  packet.kind = kind;
}

void RcTransport::post(Time now, Bytes message) {
  messages_.push(PostedMessage::starting_at(posted_end_, message, context_.settings.mtu));
  posted_end_ = messages_[messages_.size() - 1].end;
  oldest_message_end_ = messages_.front().end;
  port_->has_more_to_send(now, id_);
}

Transport::Withdrawn RcTransport::withdraw() {
  Withdrawn withdrawn;
  while (!messages_.empty() && messages_[messages_.size() - 1].first >= sent_end_)
    withdrawn.messages.push_back(messages_.pop_back().size);
  std::ranges::reverse(withdrawn.messages);
  posted_end_ = sent_end_;
  current_ = {};
  if (messages_.empty()) return withdrawn;
  PostedMessage& last = messages_[messages_.size() - 1];
  if (last.end > sent_end_ + 1) {
    last.end = sent_end_ + 1;
    const Bytes kept = context_.settings.mtu * static_cast<int64_t>(last.end - last.first);
    withdrawn.rest_of_message = std::exchange(last.size, kept) - kept;
  }
  posted_end_ = last.end;
  oldest_message_end_ = messages_.front().end;
  return withdrawn;
}

uint64_t RcTransport::packets_allowed(Bytes window) const {
  const Bytes own = context_.settings.window;
  const Bytes limit = window == 0_B || own == 0_B ? window + own : std::min(window, own);
  if (limit == 0_B) return kHalfPsnSpace - 1;
  return static_cast<uint64_t>(
      std::clamp<int64_t>(limit.count() / context_.settings.mtu.count(), 1, kHalfPsnSpace - 1));
}

bool RcTransport::can_send(Bytes window) const {
  if (next_ == posted_end_ || resumes_at_ != kNever) return false;
  // A window that shrank may close on packets that asked for no ACK; one more must then ask.
  return next_ - oldest_unacknowledged_ < packets_allowed(window) || deadline_ == kNever;
}

Bytes RcTransport::next_payload() const {
  const bool is_current = next_ >= current_.first && next_ < current_.end;
  return (is_current ? current_ : messages_[sending_]).payload_of(next_, context_.settings.mtu);
}

void RcTransport::next_packet(Time now, Bytes window, Packet& packet) {
  const TransportSettings& settings = context_.settings;
  if (next_ < current_.first || next_ >= current_.end) current_ = messages_[sending_];
  const PostedMessage& message = current_;
  const Bytes payload = message.payload_of(next_, settings.mtu);

  const uint64_t number = next_++;
  const bool is_first = number == message.first;
  const bool is_last = next_ == message.end;
  const bool is_repeat = number < sent_end_;
  if (is_repeat) ++context_.counters.retransmissions;
  sent_end_ = std::max(sent_end_, next_);
  if (is_last) ++sending_;
  const bool asks = is_last || next_ - requested_end_ >= settings.ack_every ||
                    next_ - oldest_unacknowledged_ >= packets_allowed(window);

  address(packet, PacketKind::data);
  packet.set_header(
      RcHeader{.psn = psn_of(number),
               .message_bytes = is_first ? static_cast<uint32_t>(message.size.count()) : 0,
               .payload_bytes = static_cast<uint16_t>(payload.count()),
               .first = is_first,
               .last = is_last,
               .ack_requested = asks});
  packet.set_size(settings.framing.data_frame(payload, is_first));

  if (asks) {
    requested_end_ = next_;
    if (deadline_ == kNever) restart_timer(now);
  }
  if (is_last && !is_repeat) context_.listener.sent(now, id_);
}

void RcTransport::receive(Time now, const Packet& packet) {
  if (packet.kind == PacketKind::data) {
    receive_data(now, packet.header<RcHeader>());
  } else {
    receive_ack(now, packet.header<RcHeader>());
  }
}

void RcTransport::receive_data(Time now, const RcHeader& header) {
  const uint32_t ahead = psn_distance(expected_psn_, header.psn);
  if (ahead >= kHalfPsnSpace) {
    // A duplicate: the ACK that it asks for may have been lost.
    if (header.ack_requested) answer(now, false);
    return;
  }
  if (ahead == 0) {
    accept(now, header);
    if (has_early_) [[unlikely]]
      accept_early(now);
  } else if (context_.settings.expects_disorder) {
    keep_early(now, header, ahead);
  } else {
    report_gap(now);
  }
}

void RcTransport::report_gap(Time now) {
  if (std::exchange(gap_reported_, true)) return;
  const Time delay = context_.settings.nic.nak_delay;
  if (delay == Time()) return send_nak(now);
  nak_at_ = now + delay;
  timer_.expire_by(nak_at_);
}

void RcTransport::send_nak(Time now) {
  answer(now, true);
  port_->report_loss(now, id_);
}

void RcTransport::keep_early(Time now, const RcHeader& header, uint32_t ahead) {
  if (!early_) early_ = std::make_unique<Early>();
  if (!std::exchange(has_early_, true)) early_->waiting_since = now;
  while (early_->packets.size() < ahead) early_->packets.push(std::nullopt);
  early_->packets[ahead - 1] = header;
  // A queue pair's longer timeout does not make the fabric's disorder last any longer.
  const Time patience = std::min(timeout_, context_.settings.timeout) / kDisorderInTimeout;
  if (now - early_->waiting_since > patience) report_gap(now);
}

void RcTransport::accept_early(Time now) {
  while (!early_->packets.empty()) {
    const std::optional<RcHeader> header = early_->packets.pop();
    if (!header) break;
    accept(now, *header);
  }
  has_early_ = !early_->packets.empty();
  early_->waiting_since = now;
}

void RcTransport::accept(Time now, const RcHeader& header) {
  gap_reported_ = false;
  expected_psn_ = psn_of(expected_psn_ + 1ULL);
  received_of_message_ += header.payload_bytes;
  context_.counters.received += Bytes(header.payload_bytes);
  if (header.last) messages_received_ = psn_of(messages_received_ + 1ULL);
  if (header.ack_requested) answer(now, false);
  if (header.last) {
    context_.listener.delivered(now, far_qp(id_), Bytes(std::exchange(received_of_message_, 0)));
  }
}

void RcTransport::answer(Time now, bool nak) {
  RcHeader header;
  header.psn = nak ? expected_psn_ : (expected_psn_ - 1) & kPsnMask;
  header.messages_done = messages_received_;
  header.nak = nak;
  Packet packet;
  address(packet, PacketKind::ack);
  packet.set_header(header);
  packet.set_size(context_.settings.framing.ack);
  port_->reply(now, packet);
}

void RcTransport::receive_ack(Time now, const RcHeader& header) {
  const uint32_t newly =
      psn_distance(psn_of(oldest_unacknowledged_), header.nak ? header.psn : header.psn + 1);
  if (newly > sent_end_ - oldest_unacknowledged_) return;  // overtaken by a later ACK
  if (newly > 0) acknowledge_up_to(now, oldest_unacknowledged_ + newly);
  if (header.nak) obey_nak(now);
  if (next_ < posted_end_) port_->has_more_to_send(now, id_);
}

void RcTransport::obey_nak(Time now) {
  go_back();
  if (next_ < std::exchange(repeated_end_, sent_end_)) port_->report_setback(now, id_);
  const Time delay = context_.settings.nic.resend_delay;
  if (delay == Time()) return;
  resumes_at_ = now + delay;
  timer_.expire_by(resumes_at_);
}

void RcTransport::acknowledge_up_to(Time now, uint64_t end) {
  uint32_t finished = 0;
  oldest_unacknowledged_ = end;
  for (; !messages_.empty() && oldest_message_end_ <= end; ++finished) {
    messages_.pop();
    if (!messages_.empty()) oldest_message_end_ = messages_.front().end;
  }
  if (next_ < end) {
    go_back();  // which is forwards: packets from before a timeout did arrive
  } else {
    sending_ -= finished;
  }
  timeouts_in_a_row_ = 0;
  wait_ = first_wait_;
  // Only a packet that asked for an ACK can be overdue, however slowly the others are paced.
  deadline_ = kNever;
  if (requested_end_ > end) restart_timer(now);
  for (; finished > 0; --finished) context_.listener.acknowledged(now, id_);
}

void RcTransport::go_back() {
  next_ = oldest_unacknowledged_;
  requested_end_ = next_;
  sending_ = 0;
  deadline_ = kNever;
}

void RcTransport::restart_timer(Time now) {
  deadline_ = now + wait_;
  timer_.expire_by(deadline_);
}

void RcTransport::on_timer(Time now) {
  if (now >= nak_at_) {
    nak_at_ = kNever;
    if (gap_reported_) send_nak(now);  // unless the missing packet has come meanwhile
  }
  if (now >= resumes_at_) {
    resumes_at_ = kNever;
    port_->has_more_to_send(now, id_);
  }
  if (now >= deadline_) time_out(now);
  timer_.expire_by(std::min({nak_at_, resumes_at_, deadline_ > now ? deadline_ : kNever}));
}

void RcTransport::time_out(Time now) {
  TransportCounters& counters = context_.counters;
  ++counters.timeouts;
  if (wait_ == timeout_) counters.longest_timeout = std::max(counters.longest_timeout, timeout_);
  if (wait_ < timeout_) {
    wait_ = std::min(wait_ * 2, timeout_);
  } else if (++timeouts_in_a_row_ > context_.settings.retries) {
    context_.listener.failed(now, id_,
                             fmt::format("no ACK came in {} tries of {} each", timeouts_in_a_row_,
                                         approximately(timeout_)));
    return;
  }
  go_back();
  port_->report_setback(now, id_);
  port_->has_more_to_send(now, id_);
}

}  // namespace weir
