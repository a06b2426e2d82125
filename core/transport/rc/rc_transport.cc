#include "weir/core/transport/rc/rc_transport.h"

#include <fmt/format.h>

#include <algorithm>
#include "weir/core/topology/routing.h"

namespace weir {
namespace {

// A gap that lasts for this part of the timeout is taken for a loss.
constexpr int64_t kDisorderInTimeout = 8;

Time first_wait(const TransportSettings& settings, Time timeout, bool is_lossy) {
  const Time adaptive = settings.nic.adaptive_timeout;
  return adaptive != Time() && is_lossy && timeout != kNever ? std::min(adaptive, timeout)
                                                             : timeout;
}

// InfiniBand's table: 10 us for 1, and from 20 us for 2 by steps of a half and a third in turn. 0
// is the longest.
Time rnr_wait(uint8_t syndrome) {
  const int code = (syndrome & kRnrTimerMask) == 0 ? 32 : syndrome & kRnrTimerMask;
  return code == 1 ? 10_us : (code % 2 == 0 ? 10_us : 15_us) * (int64_t{1} << (code / 2));
}

}  // namespace

RcTransport::RcTransport(const TransportPlace& place)
    : id_(place.qp),
      destination_(place.spec.peer_nic),
      path_hash_(path_hash_of(place.spec)),
      context_(place.context),
      port_(&place.port),
      mtu_(context_.settings.mtu_of(place.spec)),
      timeout_(context_.settings.timeout_of(place.spec)),
      first_wait_(first_wait(context_.settings, timeout_, port_->is_lossy(id_))),
      timer_(context_.scheduler, *this),
      retries_(context_.settings.retries),
      reads_at_once_(place.spec.reads_at_once) {}

RcTransport::RcTransport(const TransportPlace& place, RcProgram& program, uint32_t expected_psn)
    : RcTransport(place) {
  program_ = &program;
  expected_psn_ = psn_of(expected_psn);
}

void RcTransport::start_sending(const RcSending& sending) {
  WEIR_ASSERT(messages_.empty());
  oldest_unacknowledged_ = next_ = sent_end_ = posted_end_ = requested_end_ =
      psn_of(sending.first_psn);
  timeout_ = sending.timeout;
  wait_ = first_wait_ = first_wait(context_.settings, timeout_, port_->is_lossy(id_));
  retries_ = sending.retries;
  rnr_retries_ = sending.rnr_retries;
  reads_at_once_ = sending.reads_at_once;
}

void RcTransport::close() {
  is_closed_ = true;
  next_ = posted_end_ = oldest_unacknowledged_;
  if (!has_reads_) return;
  reads_->responses = {};
  reads_->held_answer.reset();
}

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

void RcTransport::post_message(Time now, const Message& message) {
  messages_.push({PostedMessage::starting_at(posted_end_, message.size, mtu_), message.operation,
                  message.has_immediate});
  if (message.operation == RdmaOperation::read) ++reads().posted;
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
    const Bytes kept = last.offset_of(last.end, mtu_);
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
      std::clamp<int64_t>(limit.count() / mtu_.count(), 1, kHalfPsnSpace - 1));
}

bool RcTransport::can_request(Bytes window) const {
  if (next_ == posted_end_ || resumes_at_ != kNever) return false;
  if (has_reads_ && waits_for_earlier_reads()) [[unlikely]]
    return false;
  // A window that shrank may close on packets that asked for no ACK; one more must then ask.
  return next_ - oldest_unacknowledged_ < packets_allowed(window) || deadline_ == kNever;
}

Bytes RcTransport::next_payload() const {
  if (has_reads_ && responds_next(0_B)) [[unlikely]]
    return std::min(reads_->responses.front().left, mtu_);
  const bool is_current = next_ >= current_.first && next_ < current_.end;
  const Request& message = is_current ? current_ : messages_[sending_];
  return message.operation == RdmaOperation::read ? 0_B : message.payload_of(next_, mtu_);
}

void RcTransport::next_packet(Time now, Bytes window, Packet& packet) {
  if (has_reads_) [[unlikely]] {
    reads_->responded_last = responds_next(window);
    if (reads_->responded_last) return next_response(now, packet);
  }
  next_request(now, window, packet);
}

void RcTransport::next_request(Time now, Bytes window, Packet& packet) {
  const TransportSettings& settings = context_.settings;
  if (next_ < current_.first || next_ >= current_.end) current_ = messages_[sending_];
  const Request& message = current_;
  const uint64_t number = next_;
  const uint32_t place = sending_;
  const bool is_read = message.operation == RdmaOperation::read;
  const bool is_first = is_read || number == message.first;
  const Bytes announced = is_read ? ask_to_read() : is_first ? message.size : 0_B;
  const Bytes payload = is_read ? 0_B : message.payload_of(next_++, mtu_);
  const bool is_last = next_ == message.end;
  const bool is_repeat = number < sent_end_;
  if (is_repeat) ++context_.counters.retransmissions;
  sent_end_ = std::max(sent_end_, next_);
  if (is_last) ++sending_;
  const bool asks = is_last || next_ - requested_end_ >= settings.ack_every ||
                    next_ - oldest_unacknowledged_ >= packets_allowed(window);

  // Made in one go: to set its bits one by one in memory stalls the copy that follows.
  const RcHeader header{.psn = psn_of(number),
                        .message_bytes = static_cast<uint32_t>(announced.count()),
                        .payload_bytes = static_cast<uint16_t>(payload.count()),
                        .first = is_first,
                        .last = is_last,
                        .ack_requested = asks,
                        .operation = message.operation,
                        .has_immediate = is_last && message.has_immediate};
  address(packet, PacketKind::data);
  packet.set_header(header);
  packet.set_size(header.frame(settings.framing));

  if (asks) {
    requested_end_ = next_;
    if (deadline_ == kNever) restart_timer(now);
  }
  if (program_ != nullptr) [[unlikely]] {
    program_->load_request(now, place, message.offset_of(number, mtu_), payload);
  } else if (is_last && !is_repeat) {
    context_.listener.sent(now, id_);
  }
}

void RcTransport::receive(Time now, const Packet& packet) {
  const auto header = packet.header<RcHeader>();
  if (packet.kind != PacketKind::data) return receive_ack(now, header);
  header.is_response ? receive_response(now, header) : receive_request(now, header);
}

void RcTransport::receive_request(Time now, const RcHeader& header) {
  if (program_ != nullptr && is_refusing_) [[unlikely]]
    return;
  const uint32_t ahead = psn_distance(expected_psn_, header.psn);
  if (ahead >= kHalfPsnSpace) {
    // A duplicate: the ACK or the response that it asks for may have been lost.
    count(RcEvent::duplicate_seen);
    if (header.operation == RdmaOperation::read) return serve_read(now, header, true);
    if (header.ack_requested) acknowledge(now);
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
  count(RcEvent::gap_seen);
  const Time delay = context_.settings.nic.nak_delay;
  if (delay == Time()) return send_nak(now);
  nak_at_ = now + delay;
  set_alarm(nak_at_);
}

void RcTransport::send_nak(Time now) {
  answer(now, RcHeader{.psn = expected_psn_, .nak = true});
  port_->report_loss(now, id_);
}

void RcTransport::refuse(Time now, uint32_t psn, uint8_t syndrome) {
  gap_reported_ = true;  // so that the packets behind it cause no NAK of their own
  nak_at_ = kNever;
  is_refusing_ = !says_not_ready(syndrome);
  answer(now, RcHeader{.psn = psn, .nak = true, .syndrome = syndrome});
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
  if (header.operation == RdmaOperation::read) [[unlikely]]
    return serve_read(now, header, false);
  if (program_ != nullptr) [[unlikely]] {
    const std::optional<uint8_t> refusal = program_->take_request(now, header);
    if (is_closed_) return;
    if (refusal) return refuse(now, header.psn, *refusal);
  }
  gap_reported_ = false;
  expected_psn_ = psn_of(expected_psn_ + 1ULL);
  received_of_message_ += header.payload_bytes;
  context_.counters.received += Bytes(header.payload_bytes);
  if (header.last) messages_received_ = psn_of(messages_received_ + 1ULL);
  if (header.ack_requested) acknowledge(now);
  if (!header.last) return;
  const Bytes size(std::exchange(received_of_message_, 0));
  if (program_ == nullptr) context_.listener.delivered(now, far_qp(id_), size);
}

void RcTransport::acknowledge(Time now) {
  answer(now, RcHeader{.psn = (expected_psn_ - 1) & kPsnMask});
}

void RcTransport::answer(Time now, RcHeader header) {
  header.messages_done = messages_received_;
  if (!has_responses()) [[likely]]
    return send_answer(now, header);
  // A NAK of the expected packet says all that this would, and more.
  std::optional<RcHeader>& held = reads_->held_answer;
  if (header.nak || !held || held->psn != expected_psn_) held = header;
}

void RcTransport::send_answer(Time now, const RcHeader& header) {
  Packet packet;
  address(packet, PacketKind::ack);
  packet.set_header(header);
  packet.set_size(context_.settings.framing.ack);
  port_->reply(now, packet);
  if (header.syndrome > kSequenceError) program_->refused(now, header.syndrome);
}

void RcTransport::receive_ack(Time now, const RcHeader& header) {
  const uint32_t newly =
      psn_distance(psn_of(oldest_unacknowledged_), header.nak ? header.psn : header.psn + 1);
  if (newly > sent_end_ - oldest_unacknowledged_) return;  // overtaken by a later ACK
  const uint64_t answered_end = oldest_unacknowledged_ + newly;
  const uint64_t end = has_reads_ ? std::min(answered_end, first_awaited_response()) : answered_end;
  if (end > oldest_unacknowledged_) acknowledge_up_to(now, end);
  if (is_closed_) return;
  if (end < answered_end) return miss_response(now);
  if (header.nak && header.syndrome == kSequenceError) {
    count(RcEvent::gap_reported);
    obey_nak(now);
  } else if (header.nak) {
    obey_refusal(now, header.syndrome);
  }
  if (next_ < posted_end_) port_->has_more_to_send(now, id_);
}

void RcTransport::obey_refusal(Time now, uint8_t syndrome) {
  if (program_ == nullptr || messages_.empty()) return;
  if (!says_not_ready(syndrome)) return program_->gave_up(now, syndrome);
  count(RcEvent::rnr_reported);
  if (rnr_retries_ != RcSending::kEndlessRnrRetries && ++rnr_naks_in_a_row_ > rnr_retries_)
    return program_->gave_up(now, syndrome);
  go_back();
  timeouts_in_a_row_ = 0;
  resumes_at_ = now + rnr_wait(syndrome);
  set_alarm(resumes_at_);
}

void RcTransport::obey_nak(Time now) {
  go_back();
  if (next_ < std::exchange(repeated_end_, sent_end_)) port_->report_setback(now, id_);
  const Time delay = context_.settings.nic.resend_delay;
  if (delay == Time()) return;
  resumes_at_ = now + delay;
  set_alarm(resumes_at_);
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
  timeouts_in_a_row_ = rnr_naks_in_a_row_ = 0;
  wait_ = first_wait_;
  // Only a packet that asked for an ACK can be overdue, however slowly the others are paced.
  deadline_ = kNever;
  if (requested_end_ > end) restart_timer(now);
  for (; finished > 0 && !is_closed_; --finished)
    program_ != nullptr ? program_->completed(now) : context_.listener.acknowledged(now, id_);
}

void RcTransport::go_back() {
  next_ = oldest_unacknowledged_;
  requested_end_ = next_;
  sending_ = 0;
  deadline_ = kNever;
  if (has_reads_) reads_->under_way = 0;
}

void RcTransport::restart_timer(Time now) {
  if (wait_ == kNever) return;
  deadline_ = now + wait_;
  set_alarm(deadline_);
}

void RcTransport::set_alarm(Time at) {
  if (at != kNever) last_alarm_ = std::max(last_alarm_, at);
  timer_.expire_by(at);
}

void RcTransport::on_timer(Time now) {
  if (is_closed_) return;
  if (now >= nak_at_) {
    nak_at_ = kNever;
    if (gap_reported_) send_nak(now);  // unless the missing packet has come meanwhile
  }
  if (now >= resumes_at_) {
    resumes_at_ = kNever;
    port_->has_more_to_send(now, id_);
  }
  if (now >= deadline_) time_out(now);
  if (!is_closed_)
    set_alarm(std::min({nak_at_, resumes_at_, deadline_ > now ? deadline_ : kNever}));
}

void RcTransport::time_out(Time now) {
  TransportCounters& counters = context_.counters;
  ++counters.timeouts;
  count(wait_ < timeout_ ? RcEvent::timed_out_early : RcEvent::timed_out);
  if (wait_ == timeout_) counters.longest_timeout = std::max(counters.longest_timeout, timeout_);
  if (wait_ < timeout_) {
    wait_ = std::min(wait_ * 2, timeout_);
  } else if (++timeouts_in_a_row_ > retries_) {
    if (program_ != nullptr) return program_->gave_up(now, std::nullopt);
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
