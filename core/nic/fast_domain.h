#pragma once

#include <queue>
#include <span>
#include <tuple>
#include <vector>

#include "weir/core/topology/topology.h"
#include "weir/core/transport/transport.h"

namespace weir {

// The interconnect inside one server, such as NVLink. It is lossless and never congests the
// fabric, so it carries whole messages: each takes its turn on every lane of its route, and passes
// from one to the next as it comes.
class FastDomain : Immovable {
 public:
  FastDomain(const Topology& topology, NodeId host, Scheduler& scheduler, MessageListener& listener)
      : wiring_(topology.gpu_wiring(host)),
        first_rank_(topology.ranks().first_of(host)),
        listener_(listener),
        timer_(scheduler, *this),
        free_at_(wiring_.lanes().size()) {}

  void post(Time now, QpId qp, const QueuePairSpec& spec, Bytes size) {
    Time start = now;
    Time end = now;
    LinkSpec whole{Rate(INT64_MAX), Time()};
    for (const uint32_t lane :
         wiring_.route(spec.rank - first_rank_, spec.peer_rank - first_rank_)) {
      const LinkSpec& link = wiring_.lanes()[lane];
      start = std::max(start, free_at_[lane]);
      free_at_[lane] = start + time_to_send(size, link.rate);
      end = std::max(end, free_at_[lane]);
      whole = {std::min(whole.rate, link.rate), whole.delay + link.delay};
    }
    in_flight_.emplace(end + whole.delay, qp, size, whole.rate);
    timer_.expire_by(end + whole.delay);
  }

  void on_timer(Time now) {
    while (!in_flight_.empty() && std::get<Time>(in_flight_.top()) <= now) {
      const auto [at, qp, size, rate] = in_flight_.top();
      in_flight_.pop();
      listener_.delivered(now, qp, size);
      listener_.acknowledged(now, qp);
    }
    if (!in_flight_.empty()) timer_.expire_by(std::get<Time>(in_flight_.top()));
  }

  // By sender. Only its first message can have begun to arrive.
  void add_partly_delivered(Time now, std::span<Bytes> parts) const {
    for (auto left = in_flight_; !left.empty(); left.pop()) {
      const auto [at, qp, size, rate] = left.top();
      parts[qp] += std::max(0_B, size - bytes_sent_in(at - now, rate));
    }
  }

  bool is_busy() const { return !in_flight_.empty(); }

 private:
  using Message = std::tuple<Time, QpId, Bytes, Rate>;

  const GpuWiring& wiring_;
  RankId first_rank_;
  MessageListener& listener_;
  Timer<FastDomain> timer_;
  std::vector<Time> free_at_;  // by lane
  std::priority_queue<Message, std::vector<Message>, std::greater<>> in_flight_;
};

}  // namespace weir
