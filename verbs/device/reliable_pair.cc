#include "weir/verbs/device/reliable_pair.h"

#include <algorithm>

namespace weir::verbs {
namespace {

Time timeout_of(uint8_t exponent) {
  return exponent == 0 ? kNever : 4096_ns * (int64_t{1} << exponent);
}

ibv_wc_status status_after(std::optional<uint8_t> syndrome) {
  if (!syndrome) return IBV_WC_RETRY_EXC_ERR;
  if (says_not_ready(*syndrome)) return IBV_WC_RNR_RETRY_EXC_ERR;
  if (*syndrome == kInvalidRequest) return IBV_WC_REM_INV_REQ_ERR;
  return *syndrome == kRemoteAccessError ? IBV_WC_REM_ACCESS_ERR : IBV_WC_REM_OP_ERR;
}

uint64_t as_offset(Bytes offset) { return static_cast<uint64_t>(offset.count()); }

}  // namespace

void ReliablePair::start_receiving(const QpAttributes& next) {
  route_ = route_to(next.destination, next.peer_qp, bytes_of_mtu(next.path_mtu));
  attachment_ = adapter_.attach(route_);
  transport_ = std::make_unique<RcTransport>(attachment_->place(), static_cast<RcProgram&>(*this),
                                             next.receive_psn);
  attachment_->serve(transport_.get());
  incoming_.reset();
  messages_arrived_ = 0;
  has_heard_peer_ = has_reported_fault_ = false;
}

void ReliablePair::start_sending(const QpAttributes& next) {
  QueuePairSpec spec = attachment_->place().spec;
  spec.timeout = timeout_of(next.timeout);
  spec.reads_at_once = std::max<uint8_t>(1, next.reads_at_once);
  transport_->start_sending(
      {next.send_psn, spec.timeout, next.retries, next.rnr_retries, spec.reads_at_once});
  attachment_->start_sending(next.send_psn);
  adapter_.observer().opened(route_, spec);
}

void ReliablePair::stop_sending(Time now) {
  handed_over_ = reads_handed_over_ = 0;
  if (!transport_) return;
  transport_->close();
  const Time quiet_from = transport_->quiet_from();
  adapter_.retire(now, std::move(attachment_), std::move(transport_), quiet_from);
}

void ReliablePair::fail(Time now, size_t culprit, ibv_wc_status status) {
  adapter_.observer().failed(route_, status);
  fail_sends(now, culprit, status);
  enter_error(now);
}

void ReliablePair::receive(Time now, const Packet& packet, const RoceFrame& frame) {
  if (!transport_ || frame.is_datagram() || frame.source_address != route_.peer_address ||
      frame.destination_address != route_.own_address)
    return;
  if (!std::exchange(has_heard_peer_, true) && attributes_.state == IBV_QPS_RTR)
    announce(IBV_EVENT_COMM_EST);
  frame_ = &frame;
  transport_->receive(now, packet);
  frame_ = nullptr;
}

void ReliablePair::send(Time now, SendRequest request, const PostSend& /*posted*/,
                        const AddressHandle* /*address*/) {
  sends_.push_back(std::move(request));
  hand_over(now);
}

void ReliablePair::hand_over(Time now) {
  while (handed_over_ < sends_.size()) {
    SendRequest& request = sends_[handed_over_];
    const bool is_read = request.message.operation == RdmaOperation::read;
    if ((request.flags & IBV_SEND_FENCE) != 0 && reads_handed_over_ > 0) return;
    const bool is_too_long = request.message.size > Bytes(kLongestMessage);
    if (is_too_long || !domain().allows(request.segments, is_read ? IBV_ACCESS_LOCAL_WRITE : 0)) {
      // Those before it complete first.
      if (handed_over_ == 0) fail(now, 0, is_too_long ? IBV_WC_LOC_LEN_ERR : IBV_WC_LOC_PROT_ERR);
      return;
    }
    ++handed_over_;
    reads_handed_over_ += is_read ? 1 : 0;
    request.observed =
        adapter_.observer().posted(now, context_.program.id, route_, request.message);
    transport_->post_message(now, request.message);
  }
}

void ReliablePair::load_request(Time now, uint32_t message, Bytes offset, Bytes size) {
  const SendRequest& request = sends_[message];
  const Message& whole = request.message;
  const bool takes_receive = whole.operation == RdmaOperation::send || whole.has_immediate;
  const bool is_solicited =
      takes_receive && offset + size == whole.size && (request.flags & IBV_SEND_SOLICITED) != 0;
  const std::span<uint8_t> payload =
      adapter_.begin_frame({.solicited = is_solicited,
                            .virtual_address = request.remote.address + as_offset(offset),
                            .remote_key = request.remote.key,
                            .immediate = request.immediate},
                           size);
  if (request.copied) {
    std::copy_n(request.copied->begin() + offset.count(), payload.size(), payload.begin());
  } else if (!domain().read(request.segments, 0, as_offset(offset), payload)) {
    adapter_.stomp_frame();
    fail(now, message, IBV_WC_LOC_PROT_ERR);
  }
}

void ReliablePair::store_response(Time now, Bytes offset, Bytes size) {
  if (std::ssize(frame_->payload) != size.count()) return fail(now, 0, IBV_WC_BAD_RESP_ERR);
  if (!domain().write(sends_.front().segments, IBV_ACCESS_LOCAL_WRITE, as_offset(offset),
                      frame_->payload))
    fail(now, 0, IBV_WC_LOC_PROT_ERR);
}

void ReliablePair::completed(Time now) {
  --handed_over_;
  reads_handed_over_ -= sends_.front().message.operation == RdmaOperation::read ? 1 : 0;
  complete_send(now, IBV_WC_SUCCESS);
  hand_over(now);
}

void ReliablePair::gave_up(Time now, std::optional<uint8_t> syndrome) {
  fail(now, 0, status_after(syndrome));
}

std::optional<uint8_t> ReliablePair::take_request(Time now, const RcHeader& header) {
  const Bytes size(std::ssize(frame_->payload));
  if (header.first == incoming_.has_value() || size > route_.mtu ||
      (!header.last && size != route_.mtu) ||
      (incoming_ && incoming_->operation != header.operation))
    return kInvalidRequest;
  // A packet that finds no receive comes again, so until then nothing may change.
  Incoming message = incoming_.value_or(Incoming{
      header.operation, {frame_->virtual_address, frame_->dma_length, frame_->remote_key}});
  std::optional<uint8_t> refusal = header.first ? begin_message(header) : std::nullopt;
  if (!refusal)
    refusal = header.operation == RdmaOperation::write ? store_write(header, message)
                                                       : store_send(message);
  if (refusal) return refusal;
  message.received += frame_->payload.size();
  incoming_ = message;
  if (header.last) end_message(now, header);
  return std::nullopt;
}

std::optional<uint8_t> ReliablePair::begin_message(const RcHeader& header) {
  if (header.operation == RdmaOperation::send)
    return take_receive() ? std::nullopt : std::optional(not_ready());
  if ((attributes_.access & IBV_ACCESS_REMOTE_WRITE) == 0) return kInvalidRequest;
  const Segment target{frame_->virtual_address, frame_->dma_length, frame_->remote_key};
  if (!domain().allows({&target, 1}, IBV_ACCESS_REMOTE_WRITE)) return kRemoteAccessError;
  return std::nullopt;
}

std::optional<uint8_t> ReliablePair::store_write(const RcHeader& header, const Incoming& message) {
  const uint64_t end = message.received + frame_->payload.size();
  if (header.last ? end != message.target.length : end >= message.target.length)
    return kInvalidRequest;
  if (header.has_immediate && !take_receive()) return not_ready();
  if (!domain().write({&message.target, 1}, IBV_ACCESS_REMOTE_WRITE, message.received,
                      frame_->payload))
    return kRemoteAccessError;
  return std::nullopt;
}

std::optional<uint8_t> ReliablePair::store_send(const Incoming& message) {
  const bool fits = message.received + frame_->payload.size() <= size_of(receiving_->segments);
  if (fits && receiving_domain().write(receiving_->segments, IBV_ACCESS_LOCAL_WRITE,
                                       message.received, frame_->payload))
    return std::nullopt;
  fail_receive(fits ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_LEN_ERR);
  has_reported_fault_ = true;
  return fits ? kRemoteOperationalError : kInvalidRequest;
}

void ReliablePair::end_message(Time now, const RcHeader& header) {
  const auto length = static_cast<uint32_t>(std::exchange(incoming_, std::nullopt)->received);
  const uint64_t observed = adapter_.observer().arrived(now, route_, messages_arrived_++);
  const bool is_write = header.operation == RdmaOperation::write;
  if (is_write) ++counters_.rx_write_requests;
  if (receiving_) {
    return complete_receive({is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV, length, *frame_,
                             header.has_immediate, observed});
  }
  adapter_.observer().written(context_.program.id, observed);
  context_.program.stir();
}

std::optional<uint8_t> ReliablePair::take_read(Time now, const RcHeader& header, bool is_repeat,
                                               RemotePlace& place) {
  if ((incoming_ && !is_repeat) || (attributes_.access & IBV_ACCESS_REMOTE_READ) == 0 ||
      attributes_.peer_reads_at_once == 0 || header.message_bytes > kLongestMessage)
    return kInvalidRequest;
  place = {frame_->virtual_address, frame_->remote_key};
  const Segment source{place.address, header.message_bytes, place.key};
  if (!domain().allows({&source, 1}, IBV_ACCESS_REMOTE_READ)) return kRemoteAccessError;
  if (is_repeat) return std::nullopt;
  ++counters_.rx_read_requests;
  adapter_.observer().arrived(now, route_, messages_arrived_++);
  return std::nullopt;
}

void ReliablePair::load_response(Time now, RemotePlace place, Bytes size) {
  const Segment source{place.address, static_cast<uint32_t>(size.count()), place.key};
  if (domain().read({&source, 1}, IBV_ACCESS_REMOTE_READ, 0, adapter_.begin_frame({}, size)))
    return;
  adapter_.stomp_frame();
  refused(now, kRemoteAccessError);
}

void ReliablePair::refused(Time now, uint8_t syndrome) {
  const bool is_of_access = syndrome == kRemoteAccessError;
  if (is_of_access) ++counters_.resp_remote_access_errors;
  if (!has_reported_fault_) announce(is_of_access ? IBV_EVENT_QP_ACCESS_ERR : IBV_EVENT_QP_REQ_ERR);
  enter_error(now);
}

void ReliablePair::count(RcEvent event) {
  // In the order of the events.
  constexpr std::array kCounters{
      &HardwareCounters::out_of_sequence,   &HardwareCounters::packet_seq_err,
      &HardwareCounters::duplicate_request, &HardwareCounters::implied_nak_seq_err,
      &HardwareCounters::rnr_nak_retry_err, &HardwareCounters::local_ack_timeout_err,
      &HardwareCounters::roce_adp_retrans};
  ++(counters_.*kCounters[static_cast<size_t>(event)]);
}

}  // namespace weir::verbs
