// RDMA READ. Its request takes a PSN for each packet of the response, and those packets stand in
// for its ACK.
#include <algorithm>

#include "weir/core/transport/rc/rc_transport.h"

namespace weir {

RcTransport::Reads& RcTransport::reads() {
  if (!reads_) reads_ = std::make_unique<Reads>();
  has_reads_ = true;
  return *reads_;
}

bool RcTransport::responds_next(Bytes window) const {
  return has_responses() && (!reads_->responded_last || !can_request(window));
}

bool RcTransport::waits_for_earlier_reads() const {
  return messages_[sending_].operation == RdmaOperation::read &&
         reads_->under_way >= reads_at_once_;
}

Bytes RcTransport::ask_to_read() {
  ++reads_->under_way;
  return current_.size - current_.offset_of(std::exchange(next_, current_.end), mtu_);
}

uint64_t RcTransport::first_awaited_response() const {
  for (uint32_t i = 0; reads_->posted > 0 && i < messages_.size(); ++i) {
    if (messages_[i].operation == RdmaOperation::read)
      return std::max(oldest_unacknowledged_, messages_[i].first);
  }
  return posted_end_;
}

void RcTransport::receive_response(Time now, const RcHeader& header) {
  const uint64_t number =
      oldest_unacknowledged_ + psn_distance(psn_of(oldest_unacknowledged_), header.psn);
  if (!has_reads_ || number >= sent_end_) return;
  const uint64_t awaited = first_awaited_response();
  if (number < awaited) return;
  if (awaited > oldest_unacknowledged_) acknowledge_up_to(now, awaited);
  if (is_closed_) return;
  if (number > awaited) return miss_response(now);

  const Request& read = messages_.front();
  const Bytes size = read.payload_of(number, mtu_);
  const bool is_last = number + 1 == read.end;
  if (program_ != nullptr) program_->store_response(now, read.offset_of(number, mtu_), size);
  if (is_closed_) return;
  context_.counters.received += size;
  reads_->received = is_last ? 0_B : reads_->received + size;
  reads_->has_asked_again = false;
  if (is_last) {
    --reads_->posted;
    reads_->under_way -= std::min(1U, reads_->under_way);
  }
  acknowledge_up_to(now, number + 1);
  if (next_ < posted_end_) port_->has_more_to_send(now, id_);
}

// No NAK answers a response, so the requester goes back by itself.
void RcTransport::miss_response(Time now) {
  if (std::exchange(reads_->has_asked_again, true)) return;
  count(RcEvent::response_missed);
  port_->report_loss(now, id_);
  obey_nak(now);
  port_->has_more_to_send(now, id_);
}

void RcTransport::serve_read(Time now, const RcHeader& header, bool is_repeat) {
  const Bytes size(header.message_bytes);
  const uint32_t packets = packets_in(size, mtu_);
  if (is_repeat && packets > psn_distance(header.psn, expected_psn_)) return;
  RemotePlace place;
  if (program_ != nullptr) {
    if (const std::optional<uint8_t> refusal = program_->take_read(now, header, is_repeat, place))
      return refuse(now, header.psn, *refusal);
  }
  Fifo<Response>& responses = reads().responses;
  if (is_repeat) {
    // The requester has gone back, and will ask again for all that follows.
    while (!responses.empty() &&
           psn_distance(header.psn, responses[responses.size() - 1].last_psn) < kHalfPsnSpace)
      responses.pop_back();
  } else {
    gap_reported_ = false;
    expected_psn_ = psn_of(uint64_t{expected_psn_} + packets);
    messages_received_ = psn_of(messages_received_ + 1ULL);
  }
  responses.push({.place = place,
                  .left = size,
                  .psn = header.psn,
                  .last_psn = psn_of(uint64_t{header.psn} + packets - 1),
                  .messages_done = messages_received_,
                  .is_repeat = is_repeat});
  port_->has_more_to_send(now, id_);
  if (!is_repeat && program_ == nullptr) context_.listener.delivered(now, far_qp(id_), size);
}

void RcTransport::next_response(Time now, Packet& packet) {
  Response& response = reads_->responses.front();
  const Bytes payload = std::min(response.left, mtu_);
  const RcHeader header{.psn = response.psn,
                        .messages_done = response.messages_done,
                        .payload_bytes = static_cast<uint16_t>(payload.count()),
                        .first = !std::exchange(response.has_begun, true),
                        .last = response.psn == response.last_psn,
                        .operation = RdmaOperation::read,
                        .is_response = true};
  address(packet, PacketKind::data);
  packet.set_header(header);
  packet.set_size(header.frame(context_.settings.framing));
  if (response.is_repeat) ++context_.counters.retransmissions;
  const RemotePlace place = response.place;
  response.place.address += header.payload_bytes;
  response.left -= payload;
  response.psn = psn_of(response.psn + 1ULL);
  if (header.last) reads_->responses.drop_front();

  if (program_ != nullptr) program_->load_response(now, place, payload);
  if (!has_responses() && reads_->held_answer)
    send_answer(now, *std::exchange(reads_->held_answer, std::nullopt));
}

}  // namespace weir
