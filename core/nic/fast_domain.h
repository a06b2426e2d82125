#pragma once

#include <queue>
#include <span>
#include <tuple>
#include <vector>

#include "weir/core/topology/topology.h"
#include "weir/core/transport/transport.h"

namespace weir {

// The interconnect inside one server, such as NVLink. It is lossless and never congests the
// fabric, so it carries whole messages: each takes its turn at its sender and at its receiver.
class FastDomain : Immovable {
 public:
  FastDomain(const Topology& topology, Scheduler& scheduler, MessageListener& listener)
      : link_(topology.fast_domain()),
        listener_(listener),
        timer_(scheduler, *this),
        sender_free_(topology.ranks_per_host()),
        receiver_free_(topology.ranks_per_host()) {}

  void post(Time now, QpId qp, const QueuePairSpec& spec, Bytes size) {
    const Time duration = time_to_send(size, link_.rate);
    Time& sent = sender_free_[spec.rank % sender_free_.size()];
    const Time start = std::max(now, sent);
    sent = start + duration;
    Time& received = receiver_free_[spec.peer_rank % receiver_free_.size()];
    received = std::max(start, received) + duration;
    in_flight_.emplace(received + link_.delay, qp, size);
    timer_.expire_by(received + link_.delay);
  }

  void on_timer(Time now) {
    while (!in_flight_.empty() && std::get<Time>(in_flight_.top()) <= now) {
      const auto [at, qp, size] = in_flight_.top();
      in_flight_.pop();
      listener_.delivered(now, qp, size);
      listener_.acknowledged(now, qp);
    }
    if (!in_flight_.empty()) timer_.expire_by(std::get<Time>(in_flight_.top()));
  }

  // By sender. Only its first message can have begun to arrive.
  void add_partly_delivered(Time now, std::span<Bytes> parts) const {
    for (auto left = in_flight_; !left.empty(); left.pop()) {
      const auto [at, qp, size] = left.top();
      parts[qp] += std::max(0_B, size - bytes_sent_in(at - now, link_.rate));
    }
  }

  bool is_busy() const { return !in_flight_.empty(); }

 private:
  using Message = std::tuple<Time, QpId, Bytes>;

  LinkSpec link_;
  MessageListener& listener_;
  Timer<FastDomain> timer_;
  std::vector<Time> sender_free_;  // by GPU
  std::vector<Time> receiver_free_;
  std::priority_queue<Message, std::vector<Message>, std::greater<>> in_flight_;
};

}  // namespace weir
