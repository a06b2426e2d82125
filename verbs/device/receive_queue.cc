#include "weir/verbs/device/receive_queue.h"

namespace weir::verbs {

ReceiveQueue::ReceiveQueue(std::shared_ptr<Domain> domain, Handle handle, uint32_t requests,
                           uint32_t segments)
    : domain_(std::move(domain)), handle_(handle), attributes_{requests, segments, 0} {
  require(requests <= kMostWorkRequests && segments <= kMostSegments);
}

void ReceiveQueue::post(const PostReceive& request) {
  Segments segments = segments_of(request.segments, request.segment_count, attributes_.max_sge);
  require(requests_.size() < attributes_.max_wr, ENOMEM);
  requests_.push_back({request.id, std::move(segments)});
}

ibv_srq_attr ReceiveQueue::modify(uint32_t mask, const ibv_srq_attr& wanted) {
  ibv_srq_attr next = attributes_;
  if ((mask & IBV_SRQ_MAX_WR) != 0) next.max_wr = wanted.max_wr;
  if ((mask & IBV_SRQ_LIMIT) != 0) next.srq_limit = wanted.srq_limit;
  require((mask & ~uint32_t{IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT}) == 0 && next.max_wr > 0 &&
          next.max_wr <= kMostWorkRequests && next.max_wr >= requests_.size() &&
          next.srq_limit <= next.max_wr);
  return attributes_ = next;
}

std::optional<ReceiveRequest> ReceiveQueue::take() {
  if (requests_.empty()) return std::nullopt;
  ReceiveRequest request = std::move(requests_.front());
  requests_.pop_front();
  if (requests_.size() < attributes_.srq_limit) {
    attributes_.srq_limit = 0;
    domain_->context.announce(handle_, IBV_EVENT_SRQ_LIMIT_REACHED);
  }
  return request;
}

}  // namespace weir::verbs
