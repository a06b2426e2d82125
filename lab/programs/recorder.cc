#include "weir/lab/programs/recorder.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/topology/addresses.h"
#include "weir/core/transport/rc/header.h"
#include "weir/verbs/status_names.h"

namespace weir::lab {
namespace {

// A request's number has its workload above its place there.
constexpr unsigned kPlaceBits = 40;
// In lockstep an answer takes no time, and on the wall clock a turn or two.
constexpr Time kAtOnce = 250_ns;

size_t workload_in(uint64_t request) { return request >> kPlaceBits; }
uint64_t place_in(uint64_t request) { return request & ((uint64_t{1} << kPlaceBits) - 1); }

std::array<uint32_t, 4> outward(const verbs::Route& route) {
  return {route.own_address, route.own_qp, route.peer_address, route.peer_qp};
}
std::array<uint32_t, 4> inward(const verbs::Route& route) {
  return {route.peer_address, route.peer_qp, route.own_address, route.own_qp};
}

}  // namespace

void Recorder::opened(const verbs::Route& route, const QueuePairSpec& spec) {
  const auto found = route.workload ? workloads_.find(*route.workload) : workloads_.end();
  if (found == workloads_.end() || found->second.ended != kNever) return;
  auto& [index, workload] = *found;
  const auto back = route.is_datagram ? streams_.end() : streams_.find(inward(route));
  if (back != streams_.end() && back->second.workload == index) {
    streams_.insert_or_assign(outward(route), Stream{index, far_qp(back->second.qp)});
    return;
  }
  const auto nic = [&](uint32_t address) {
    return nic_with_address(scenario_.topology, address).value();
  };
  streams_.insert_or_assign(outward(route),
                            Stream{index, static_cast<QpId>(2 * workload.connections.size())});
  workload.connections.push_back({{nic(route.own_address), nic(route.peer_address)},
                                  spec.udp_source_port,
                                  route.mtu,
                                  spec.timeout,
                                  spec.reads_at_once});
}

uint64_t Recorder::posted(Time now, verbs::ProgramId program, const verbs::Route& route,
                          const Message& message) {
  ++posts_and_arrivals_;
  const auto found = streams_.find(outward(route));
  if (found == streams_.end()) return verbs::Outcome::kUnknown;
  Stream& stream = found->second;
  Workload& workload = workloads_.at(stream.workload);
  if (workload.ended != kNever) return verbs::Outcome::kUnknown;
  const uint64_t request = stream.workload << kPlaceBits | workload.posts++;
  stream.under_way.emplace_back(psn_of(stream.posted++), request);

  const Topology& topology = scenario_.topology;
  const std::array<PortId, 2>& nics = workload.connections[stream.qp / 2].nics;
  if (topology.port(nics[0]).node != topology.port(nics[1]).node) {
    const bool is_read = message.operation == RdmaOperation::read;
    const QpId source = is_read ? far_qp(stream.qp) : stream.qp;
    const FlowResult fresh{topology.rank_of(nics[source % 2]),
                           topology.rank_of(nics[1 - source % 2]),
                           {source, 0, 0_B, now}};
    loads_[request] = {&workload.flows.try_emplace({stream.qp, is_read}, fresh).first->second,
                       message.size, route.is_datagram};
  }
  if (workload.posts > Recording::kMostRequests) return request;

  const auto next_number = static_cast<uint32_t>(workload.programs.size());
  Poster& poster = workload.programs.try_emplace(program, Poster{next_number}).first->second;
  Noted noted{{poster.number, stream.qp, message, Time(), {}}, now};
  for (const auto& [source, earlier] : std::exchange(poster.learnt, {}))
    noted.request.after.push_back({earlier, source.second});
  // No completion tells of a WRITE, so only one that the program answers at once counts as seen.
  if (const std::optional<uint32_t> write = std::exchange(poster.last_write, std::nullopt);
      write && now - workload.requests[*write].arrived <= kAtOnce)
    noted.request.after.push_back({*write, true});
  workload.requests.push_back(std::move(noted));
  return request;
}

Recorder::Noted* Recorder::find(uint64_t request) {
  const auto found = workloads_.find(workload_in(request));
  if (found == workloads_.end() || place_in(request) >= found->second.requests.size())
    return nullptr;
  return &found->second.requests[place_in(request)];
}

void Recorder::unload(Time now, uint64_t request, bool is_arrival) {
  const auto found = loads_.find(request);
  if (found == loads_.end() || found->second.is_datagram != is_arrival) return;
  FlowRecord& record = found->second.flow->record;
  record.size = record.delivered += found->second.size;
  record.end = now;
  loads_.erase(found);
}

uint64_t Recorder::arrived(Time now, const verbs::Route& route, uint32_t message) {
  ++posts_and_arrivals_;
  const auto found = streams_.find(inward(route));
  if (found == streams_.end()) return verbs::Outcome::kUnknown;
  workloads_.at(found->second.workload).has_outside_peers |=
      route.workload != found->second.workload;
  // Datagrams before it may have been lost.
  for (auto& under_way = found->second.under_way; !under_way.empty();) {
    const auto [number, request] = under_way.front();
    if (psn_distance(number, psn_of(message)) >= kHalfPsnSpace) break;
    under_way.pop_front();
    if (number != psn_of(message)) continue;
    note(now, request, true);
    return request;
  }
  return verbs::Outcome::kUnknown;
}

void Recorder::completed(Time now, uint64_t request) { note(now, request, false); }

void Recorder::note(Time now, uint64_t request, bool is_arrival) {
  unload(now, request, is_arrival);
  Noted* noted = find(request);
  if (noted == nullptr) return;
  (is_arrival ? noted->arrived : noted->done) = now;
  if (!is_arrival && noted->request.message.operation == RdmaOperation::datagram) return;
  Workload& workload = workloads_.at(workload_in(request));
  const QpId end = is_arrival ? far_qp(noted->request.qp) : noted->request.qp;
  const NodeId host = scenario_.topology.port(workload.connections[end / 2].nics[end % 2]).node;
  workload.last_events[host] = {{static_cast<uint32_t>(place_in(request)), is_arrival}, now};
}

void Recorder::frame_sent(Time now, const GuestFrame& frame) {
  bool is_logged = false;
  for (auto& [index, workload] : workloads_) {
    workload.frames.forget(frame.packet);
    if (workload.ended != kNever || std::exchange(is_logged, true)) continue;
    const auto last = workload.last_events.find(scenario_.topology.port(frame.nic).node);
    workload.frames.sent(
        now, frame,
        last == workload.last_events.end() ? std::nullopt : std::optional(last->second));
  }
}

void Recorder::frame_forwarded(const Packet& packet, PortId egress) {
  for (auto& [index, workload] : workloads_) workload.frames.forwarded(packet, egress);
}

Recorder::Poster* Recorder::poster_of(verbs::ProgramId program, uint64_t request) {
  if (find(request) == nullptr) return nullptr;
  auto& programs = workloads_.at(workload_in(request)).programs;
  return &programs.try_emplace(program, Poster{static_cast<uint32_t>(programs.size())})
              .first->second;
}

void Recorder::polled(verbs::ProgramId program, verbs::Outcome outcome) {
  if (Poster* poster = poster_of(program, outcome.request)) {
    poster->learnt[{find(outcome.request)->request.qp, outcome.is_arrival}] =
        static_cast<uint32_t>(place_in(outcome.request));
  }
}

void Recorder::written(verbs::ProgramId program, uint64_t request) {
  if (Poster* poster = poster_of(program, request))
    poster->last_write = static_cast<uint32_t>(place_in(request));
}

void Recorder::failed(const verbs::Route& route, ibv_wc_status status) {
  const auto found = route.workload ? workloads_.find(*route.workload) : workloads_.end();
  if (found == workloads_.end() || !found->second.first_error.empty()) return;
  const auto name = [&](uint32_t address) {
    return scenario_.topology.owner_name(nic_with_address(scenario_.topology, address).value());
  };
  found->second.first_error = fmt::format("{}, from {} to {}", verbs::name_of_status(status),
                                          name(route.own_address), name(route.peer_address));
}

bool Recorder::has_running_traffic() const {
  return std::ranges::any_of(workloads_, [](const auto& entry) {
    return entry.second.ended == kNever && entry.second.posts > 0;
  });
}

std::vector<std::string> Recorder::warnings_of(size_t index) const {
  std::vector<std::string> warnings;
  if (!workloads_.contains(index)) return warnings;
  const Workload& workload = workloads_.at(index);
  const std::string& name = scenario_.workloads[index].name;
  if (workload.posts == 0)
    warnings.push_back(fmt::format("workload '{}' sent nothing by RDMA", name));
  if (workload.frames.is_full()) {
    warnings.push_back(fmt::format(
        "the recording of workload '{}' leaves out its TCP and UDP, which came to over {} frames",
        name, Recording::kMostFrames));
  }
  if (workload.has_outside_peers) {
    warnings.push_back(
        fmt::format("workload '{}' sent to programs outside it, which in a replay do not wait for "
                    "its messages; "
                    "make them one workload",
                    name));
  }
  return warnings;
}

std::vector<FlowResult> Recorder::flows_of(size_t workload) const {
  std::vector<FlowResult> flows;
  if (!workloads_.contains(workload)) return flows;
  for (const auto& [source, flow] : workloads_.at(workload).flows) {
    if (flow.record.end != kNever) flows.push_back(flow);
  }
  std::ranges::stable_sort(flows, {}, [](const FlowResult& flow) { return flow.record.start; });
  return flows;
}

std::optional<Recording> Recorder::recording_of(size_t index, Time now) const {
  if (!workloads_.contains(index)) return Recording();
  const Workload& workload = workloads_.at(index);
  if (workload.posts > Recording::kMostRequests) return std::nullopt;
  Recording recording{
      .connections = workload.connections, .requests = {}, .frames = {}, .tail = {}};
  std::vector<uint32_t> places;  // in the recording
  std::vector<Time> last_posts(workload.programs.size(), workload.began);
  std::vector<std::vector<Recording::Event>> learnt(workload.programs.size());
  Time last_done = workload.began;
  for (const Noted& noted : workload.requests) {
    const uint32_t program = noted.request.program;
    places.push_back(static_cast<uint32_t>(recording.requests.size()));
    learnt[program].insert(learnt[program].end(), noted.request.after.begin(),
                           noted.request.after.end());
    // One that failed moved nothing. In a run that was stopped, it was still on its way.
    if (workload.ended != kNever && noted.arrived == kNever && noted.done == kNever) continue;
    Recording::Request& request = recording.requests.emplace_back(noted.request);
    request.after = std::exchange(learnt[program], {});
    Time ready = std::exchange(last_posts[program], noted.posted);
    for (auto& [earlier, is_arrival] : request.after) {
      const Noted& awaited = workload.requests[earlier];
      const bool is_datagram = awaited.request.message.operation == RdmaOperation::datagram;
      // A replay takes a datagram to be done as it is posted.
      ready = std::max(ready, is_arrival    ? awaited.arrived
                              : is_datagram ? awaited.posted
                                            : awaited.done);
      earlier = places[earlier];
    }
    request.pause = noted.posted - ready;
    if (noted.done != kNever && noted.done >= last_done) {
      last_done = noted.done;
      recording.last_done = places.back();
    }
  }
  recording.frames = workload.frames.frames(scenario_.topology, workload.began, places);
  recording.tail = std::max(Time(), std::min(now, workload.ended) - last_done);
  return recording;
}

}  // namespace weir::lab
