#include "weir/core/workload/recording.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "weir/core/config/nic.h"

namespace weir {

Replay::Replay(Recording recording, const Topology& topology) : recording_(std::move(recording)) {
  for (const Recording::Connection& connection : recording_.connections) {
    const auto [from, to] = connection.nics;
    Place& place = places_.emplace_back(
        Place{{topology.rank_of(from), topology.rank_of(to)}, topology.port(from).node, {}});
    if (topology.port(from).node == topology.port(to).node)
      place.loopback = topology.port(from).link.rate;
  }
  for (const Recording::Frame& frame : recording_.frames)
    frame_senders_.push_back(topology.ranks().first_of(topology.port(frame.sent.nic).node));
}

WorkloadGraph Replay::build() const {
  struct Steps {
    StepId arrival;
    StepId completion;
  };
  WorkloadGraph graph;
  std::vector<QpId> first_ends;
  first_ends.reserve(places_.size());
  for (const Place& place : places_)
    first_ends.push_back(place.loopback ? kNoQp : graph.connect(place.ranks[0], place.ranks[1]));

  std::vector<Steps> steps;
  const auto step_of = [&](Recording::Event event) {
    return event.is_arrival ? steps[event.request].arrival : steps[event.request].completion;
  };
  std::map<uint32_t, StepId> last_posts;  // by program
  std::map<NodeId, StepId> last_loops;    // a host's take turns
  // A queue pair's READs are a flow of their own, and so are its datagrams.
  std::map<std::tuple<QpId, bool, bool>, FlowId> flows;
  for (const Recording::Request& request : recording_.requests) {
    const Place& place = places_[request.qp / 2];
    const RankId rank = place.ranks[request.qp % 2];
    StepId& post = last_posts.try_emplace(request.program, kNoStep).first->second;
    post = graph.add_delay(rank, request.pause, post);
    for (const Recording::Event event : request.after) graph.order(step_of(event), post);

    const Message& message = request.message;
    if (place.loopback) {
      const StepId sent = graph.add_delay(rank, time_to_send(message.size, *place.loopback), post);
      graph.order(std::exchange(last_loops.try_emplace(place.host, kNoStep).first->second, sent),
                  sent);
      const StepId arrival = graph.add_delay(rank, kLoopbackDelay, sent);
      steps.push_back({arrival, graph.add_delay(rank, kLoopbackDelay, arrival)});
      continue;
    }
    const QpId qp = first_ends[request.qp / 2] + request.qp % 2;
    const bool is_read = message.operation == RdmaOperation::read;
    const bool is_datagram = message.operation == RdmaOperation::datagram;
    const auto [flow, is_new] = flows.try_emplace({qp, is_read, is_datagram});
    if (is_new) flow->second = graph.add_flow(is_read ? far_qp(qp) : qp);
    const StepId transfer = graph.add_message({qp, flow->second}, message);
    graph.order(post, transfer);
    steps.push_back({transfer, is_datagram ? post : graph.add_completion()});
  }
  std::map<RankId, StepId> last_frames;
  for (size_t i = 0; i < recording_.frames.size(); ++i) {
    const auto& [sent, pause, after] = recording_.frames[i];
    StepId& last = last_frames.try_emplace(frame_senders_[i], kNoStep).first->second;
    last = graph.add_frame(frame_senders_[i], pause, last, sent);
    if (after) graph.order(step_of(*after), last);
  }
  const StepId tail = graph.add_delay(recording_.tail);
  if (!steps.empty()) {
    graph.order(steps[recording_.last_done].completion, tail);
    // In the lab a host's loops took turns by queue pair, so another may be the last here.
    if (const Place& last = places_[recording_.requests[recording_.last_done].qp / 2];
        last.loopback)
      graph.order(last_loops.at(last.host), tail);
  }
  graph.seal();
  return graph;
}

void Replay::adjust(std::span<QueuePairSpec> queue_pairs) const {
  for (size_t i = 0; i < places_.size(); ++i) {
    if (places_[i].loopback) continue;
    const Recording::Connection& connection = recording_.connections[i];
    for (const size_t end : {0U, 1U}) {
      QueuePairSpec& spec = queue_pairs[end];
      spec.nic = connection.nics[end];
      spec.peer_nic = connection.nics[1 - end];
      spec.udp_source_port = connection.udp_source_port;
      spec.timeout = connection.timeout;
      spec.mtu = static_cast<uint16_t>(connection.mtu.count());
      spec.reads_at_once = connection.reads_at_once;
    }
    queue_pairs = queue_pairs.subspan(2);
  }
}

PatternSize Replay::bounds() const {
  return {static_cast<double>(places_.size()), static_cast<double>(recording_.requests.size()),
          traits().size.over(1_B)};
}

PatternTraits Replay::traits() const {
  Bytes total;
  std::map<uint32_t, double> pauses;  // by program
  double longest = 0;
  bool has_reads = false;
  for (const Recording::Request& request : recording_.requests) {
    longest = std::max(longest, pauses[request.program] += request.pause.over(1_s));
    if (places_[request.qp / 2].loopback) continue;
    total += request.message.size;
    has_reads |= request.message.operation == RdmaOperation::read;
  }
  // No one rank need carry any given share of it.
  return {.size = total,
          .bus_factor = 0,
          .waiting_seconds = longest,
          .only_writes = false,
          .has_reads = has_reads,
          .is_of_programs = true};
}

}  // namespace weir
