#include "weir/verbs/device/queue_pair.h"

#include <arpa/inet.h>

#include "weir/verbs/device/transitions.h"

namespace weir::verbs {
namespace {

Message message_of(uint32_t opcode, uint64_t length) {
  const Bytes size(static_cast<int64_t>(length));
  switch (opcode) {
    case IBV_WR_RDMA_WRITE:
      return {size, RdmaOperation::write};
    case IBV_WR_RDMA_WRITE_WITH_IMM:
      return {size, RdmaOperation::write, true};
    case IBV_WR_SEND:
      return {size, RdmaOperation::send};
    case IBV_WR_SEND_WITH_IMM:
      return {size, RdmaOperation::send, true};
    case IBV_WR_RDMA_READ:
      return {size, RdmaOperation::read};
    default:
      throw Refusal{opcode <= IBV_WR_DRIVER1 ? EOPNOTSUPP : EINVAL};
  }
}

ibv_wc_opcode completion_opcode(RdmaOperation operation) {
  if (operation == RdmaOperation::write) return IBV_WC_RDMA_WRITE;
  return operation == RdmaOperation::read ? IBV_WC_RDMA_READ : IBV_WC_SEND;
}

}  // namespace

QueuePair::QueuePair(ibv_qp_type type, QueuePairParts parts)
    : context_(parts.domain->context),
      adapter_(context_.adapter),
      counters_(context_.device.counters),
      type_(type),
      parts_(std::move(parts)),
      receives_(parts_.shared_receives) {
  const ibv_qp_cap& capacity = parts_.request.capacity;
  require(capacity.max_send_wr <= kMostWorkRequests && capacity.max_send_sge <= kMostSegments &&
          capacity.max_inline_data <= kMostInlineBytes);
  require(&parts_.send_cq->context == &context_ && &parts_.receive_cq->context == &context_);
  if (!receives_) {
    receives_ = std::make_shared<ReceiveQueue>(parts_.domain, parts_.handle, capacity.max_recv_wr,
                                               capacity.max_recv_sge);
  }
  require(&receives_->domain().context == &context_);
  number_ = adapter_.add(*this);
}

void QueuePair::release(Time now) {
  reset(now);
  adapter_.remove(number_);
}

bool QueuePair::is_receiving() const {
  return attributes_.state >= IBV_QPS_RTR && attributes_.state != IBV_QPS_ERR;
}

Route QueuePair::route_to(const Destination& destination, uint32_t peer_qp, Bytes mtu) const {
  return {.own_address = context_.device.address,
          .own_qp = number_,
          .peer_address = address_of(destination),
          .peer_qp = peer_qp,
          .flow_label = destination.flow_label,
          .traffic_class = destination.traffic_class,
          .is_datagram = type_ == IBV_QPT_UD,
          .mtu = mtu,
          .workload = context_.program.workload};
}

void QueuePair::modify(Time now, const ModifyQp& request) {
  const QpAttributes next = after_transition(type_, attributes_, request, adapter_.active_mtu());
  if (next.state == IBV_QPS_RESET) reset(now);
  if (next.state == IBV_QPS_ERR) enter_error(now);
  if (next.state == IBV_QPS_RTR) start_receiving(next);
  if (next.state == IBV_QPS_RTS && attributes_.state == IBV_QPS_RTR) start_sending(next);
  attributes_ = next;
}

void QueuePair::reset(Time now) {
  stop_sending(now);
  sends_.clear();
  receiving_.reset();
  while (!parts_.shared_receives && receives_->take()) {
  }
  parts_.send_cq->forget_queue_pair(number_);
  parts_.receive_cq->forget_queue_pair(number_);
}

void QueuePair::post_send(Time now, const PostSend& request, std::span<const uint8_t> inline_data,
                          const AddressHandle* address) {
  constexpr uint32_t kKnownFlags =
      IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED | IBV_SEND_INLINE;
  const ibv_qp_cap& capacity = parts_.request.capacity;
  require(attributes_.state >= IBV_QPS_RTS && (request.flags & ~kKnownFlags) == 0);
  SendRequest made{
      .id = request.id,
      .message = {},
      .segments = segments_of(request.segments, request.segment_count, capacity.max_send_sge),
      .copied = {},
      .remote = {request.remote_address, request.remote_key},
      .immediate = ntohl(request.immediate),
      .flags = request.flags | (parts_.request.signals_all != 0 ? IBV_SEND_SIGNALED : 0)};
  made.message = message_of(request.opcode, size_of(made.segments));
  // A READ has nothing to put inline, and NICs ignore the flag there.
  if ((request.flags & IBV_SEND_INLINE) != 0 && made.message.operation != RdmaOperation::read) {
    require(size_of(made.segments) <= capacity.max_inline_data, ENOMEM);
    require(size_of(made.segments) == inline_data.size());
    made.copied.emplace(inline_data.begin(), inline_data.end());
    made.segments.clear();
  }
  require(sends_.size() < capacity.max_send_wr, ENOMEM);
  if (attributes_.state == IBV_QPS_RTS) return send(now, std::move(made), request, address);
  sends_.push_back(std::move(made));
  complete_send(now, IBV_WC_WR_FLUSH_ERR);
}

void QueuePair::post_receive(const PostReceive& request) {
  require(!parts_.shared_receives && attributes_.state != IBV_QPS_RESET);
  receives_->post(request);
  if (attributes_.state == IBV_QPS_ERR) flush_receives();
}

void QueuePair::complete_send(Time now, ibv_wc_status status) {
  const SendRequest& request = sends_.front();
  const bool is_done = status == IBV_WC_SUCCESS;
  if (is_done) adapter_.observer().completed(now, request.observed);
  if (!is_done) ++counters_.req_cqe_error;
  if (status == IBV_WC_WR_FLUSH_ERR) ++counters_.req_cqe_flush_error;
  if (status == IBV_WC_REM_ACCESS_ERR) ++counters_.req_remote_access_errors;
  if (status == IBV_WC_REM_INV_REQ_ERR) ++counters_.req_remote_invalid_request;
  if (!is_done || (request.flags & IBV_SEND_SIGNALED) != 0) {
    ibv_wc completion{};
    completion.wr_id = request.id;
    completion.status = status;
    completion.opcode = completion_opcode(request.message.operation);
    completion.byte_len = static_cast<uint32_t>(request.message.size.count());
    completion.qp_num = number_;
    parts_.send_cq->add(completion, {is_done ? request.observed : Outcome::kUnknown}, false);
  }
  sends_.pop_front();
}

bool QueuePair::take_receive() {
  receiving_ = receives_->take();
  if (!receiving_) ++counters_.out_of_buffer;
  return receiving_.has_value();
}

void QueuePair::complete_receive(const Arrival& arrival) {
  // mlx5 gives the packet's kind in place of a service level, and UCX reads it so from any device.
  constexpr uint8_t kRoceV2OverIpv4 = 2;
  ibv_wc completion{};
  completion.wr_id = std::exchange(receiving_, std::nullopt)->id;
  completion.opcode = arrival.opcode;
  completion.byte_len = arrival.length;
  completion.qp_num = number_;
  completion.src_qp = type_ == IBV_QPT_UD ? arrival.frame.source_qp : attributes_.peer_qp;
  if (arrival.has_immediate) {
    completion.imm_data = htonl(arrival.frame.immediate);
    completion.wc_flags |= IBV_WC_WITH_IMM;
  }
  if (type_ == IBV_QPT_UD) {
    completion.wc_flags |= IBV_WC_GRH;
    completion.sl = kRoceV2OverIpv4;
  }
  parts_.receive_cq->add(completion, {arrival.observed, true}, arrival.frame.solicited);
}

void QueuePair::fail_receive(ibv_wc_status status) {
  ++counters_.resp_cqe_error;
  if (status == IBV_WC_WR_FLUSH_ERR) ++counters_.resp_cqe_flush_error;
  if (status == IBV_WC_LOC_LEN_ERR) ++counters_.resp_local_length_error;
  ibv_wc completion{};
  completion.wr_id = std::exchange(receiving_, std::nullopt)->id;
  completion.status = status;
  completion.opcode = IBV_WC_RECV;
  completion.qp_num = number_;
  parts_.receive_cq->add(completion, {}, false);
}

void QueuePair::fail_sends(Time now, size_t culprit, ibv_wc_status status) {
  stop_sending(now);
  for (size_t place = 0; !sends_.empty(); ++place)
    complete_send(now, place == culprit ? status : IBV_WC_WR_FLUSH_ERR);
}

void QueuePair::flush_receives() {
  if (receiving_) fail_receive(IBV_WC_WR_FLUSH_ERR);
  while (!parts_.shared_receives && (receiving_ = receives_->take()))
    fail_receive(IBV_WC_WR_FLUSH_ERR);
}

void QueuePair::enter_error(Time now) {
  if (attributes_.state == IBV_QPS_ERR) return;
  attributes_.state = attributes_.current_state = IBV_QPS_ERR;
  fail_sends(now, 0, IBV_WC_WR_FLUSH_ERR);
  flush_receives();
  if (parts_.shared_receives) announce(IBV_EVENT_QP_LAST_WQE_REACHED);
}

}  // namespace weir::verbs
