#include "weir/core/transport/reduction/reduction_transport.h"

#include <fmt/format.h>

#include <tuple>

namespace weir {

ReductionTransport::ReductionTransport(const TransportPlace& place, uint32_t slots)
    : id_(place.qp),
      spec_(place.spec),
      slots_(slots),
      context_(place.context),
      port_(place.port),
      timer_(context_.scheduler, *this) {}

void ReductionTransport::post(Time now, Bytes message) {
  messages_.push(PostedMessage::starting_at(posted_end_, message, context_.settings.mtu));
  posted_end_ = messages_[messages_.size() - 1].end;
  port_.has_more_to_send(now, id_);
}

Bytes ReductionTransport::partly_received() const {
  if (messages_.empty()) return 0_B;
  return context_.settings.mtu * static_cast<int64_t>(oldest_ - messages_[0].first);
}

bool ReductionTransport::can_send(Bytes /*window*/) const {
  return !to_repeat_.empty() || (sent_.size() < slots_ && oldest_ + sent_.size() < posted_end_);
}

Bytes ReductionTransport::next_payload() const {
  if (!to_repeat_.empty()) return to_repeat_.front().second.payload;
  return messages_[sending_].payload_of(oldest_ + sent_.size(), context_.settings.mtu);
}

void ReductionTransport::next_packet(Time now, Bytes /*window*/, Packet& packet) {
  uint64_t number = oldest_ + sent_.size();
  Sent sent;
  if (to_repeat_.empty()) {
    const PostedMessage& message = messages_[sending_];
    sent = {message.payload_of(number, context_.settings.mtu), number == message.first};
    sent_.push(sent);
    if (number + 1 == message.end) {
      ++sending_;
      context_.listener.sent(now, id_);
    }
  } else {
    std::tie(number, sent) = to_repeat_.pop();
    ++context_.counters.retransmissions;
  }
  if (deadline_ == kNever && !sent_.empty()) restart_timer(now);
  packet = addressed_from(id_, spec_, PacketKind::data);
  packet.set_header(ReductionHeader{number});
  packet.set_size(context_.settings.framing.data_frame(sent.payload, sent.is_first));
}

void ReductionTransport::receive(Time now, const Packet& packet) {
  const uint64_t number = packet.header<ReductionHeader>().number;
  if (number < oldest_) return;
  const auto place = [&](uint64_t of) { return static_cast<uint32_t>(of - oldest_); };
  sent_[place(number)].has_result = true;
  // Results come in order unless a packet was lost, so there is no need to wait for the timer.
  for (; results_end_ < number; ++results_end_)
    to_repeat_.push({results_end_, sent_[place(results_end_)]});
  results_end_ = std::max(results_end_, number + 1);

  if (sent_.front().has_result) {
    for (; !sent_.empty() && sent_.front().has_result; ++oldest_)
      context_.counters.received += sent_.pop().payload;
    timeouts_in_a_row_ = 0;
    deadline_ = kNever;
    if (!sent_.empty()) restart_timer(now);
  }
  while (!messages_.empty() && messages_.front().end <= oldest_) {
    --sending_;
    context_.listener.delivered(now, id_, messages_.pop().size);
    context_.listener.acknowledged(now, id_);
  }
  port_.has_more_to_send(now, id_);
}

void ReductionTransport::restart_timer(Time now) {
  deadline_ = now + context_.settings.reduction_timeout;
  timer_.expire_by(deadline_);
}

void ReductionTransport::on_timer(Time now) {
  if (now < deadline_) return timer_.expire_by(deadline_);
  deadline_ = kNever;
  ++context_.counters.timeouts;
  if (++timeouts_in_a_row_ > context_.settings.retries) {
    return context_.listener.failed(
        now, id_,
        fmt::format("no result came from the switches in {} tries of {} each", timeouts_in_a_row_,
                    approximately(context_.settings.reduction_timeout)));
  }
  for (uint32_t i = 0; i < sent_.size(); ++i) {
    if (!sent_[i].has_result) to_repeat_.push({oldest_ + i, sent_[i]});
  }
  port_.has_more_to_send(now, id_);
}

}  // namespace weir
