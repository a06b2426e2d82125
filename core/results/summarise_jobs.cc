#include <algorithm>
#include <cmath>

#include "weir/core/results/efficiency.h"
#include "weir/core/results/summarise.h"

namespace weir {
namespace {

template <class T>
T nearest_rank(const std::vector<T>& sorted, size_t percent) {
  return sorted.empty() ? T() : sorted[(sorted.size() * percent + 99) / 100 - 1];
}

TimeSummary summarise_times(std::vector<Time> times) {
  if (times.empty()) return {};
  std::ranges::sort(times);
  __int128 sum = 0;
  for (const Time time : times) sum += time.count();
  return {Time(static_cast<int64_t>(sum / times.size())), nearest_rank(times, 50),
          nearest_rank(times, 99), times.back()};
}

SlowdownSummary summarise_slowdowns(const std::vector<FlowResult>& flows, Bytes above,
                                    Bytes up_to) {
  std::vector<double> slowdowns;
  for (const FlowResult& flow : flows) {
    if (flow.slowdown > 0 && flow.record.size > above && flow.record.size <= up_to) {
      slowdowns.push_back(flow.slowdown);
    }
  }
  std::ranges::sort(slowdowns);
  return {slowdowns.size(), nearest_rank(slowdowns, 50), nearest_rank(slowdowns, 99)};
}

FlowSummary summarise_flows(const std::vector<FlowResult>& flows) {
  FlowSummary summary;
  std::vector<Time> times;
  for (const FlowResult& flow : flows) {
    summary.delivered += flow.record.delivered;
    if (flow.record.end == kNever) continue;
    times.push_back(flow.record.end - flow.record.start);
    summary.payload += flow.record.size;
  }
  summary.started = flows.size();
  summary.completed = times.size();
  summary.fct = summarise_times(std::move(times));
  summary.slowdown = summarise_slowdowns(flows, 0_B, kSizeBands.back());
  for (size_t band = 0; band < kSizeBands.size(); ++band) {
    summary.slowdown_by_size[band] =
        summarise_slowdowns(flows, band == 0 ? 0_B : kSizeBands[band - 1], kSizeBands[band]);
  }
  return summary;
}

// The completion time of a flow that has its path to itself: its first packet over each hop, the
// rest over the slowest, and an ACK back.
Time time_alone(const Scenario& scenario, Routing& routing, const QueuePairSpec& qp, Bytes size) {
  const Topology& topology = scenario.topology;
  if (qp.within_host) {
    const LinkSpec link = topology.fast_link(qp.rank, qp.peer_rank);
    return time_to_send(size, link.rate) + link.delay;
  }
  const Framing& framing = scenario.transport.framing;
  const Bytes mtu = scenario.transport.mtu;
  Time time;
  Rate slowest(INT64_MAX);
  for (const PortId port : routing.path(qp.nic, qp.peer_nic, path_hash_of(qp))) {
    const Rate rate = topology.port(port).link.rate;
    slowest = std::min(slowest, rate);
    time += topology.round_trip(port) + framing.duration(framing.ack, rate) +
            framing.duration(framing.data_frame(std::min(size, mtu), true), rate);
  }
  const int64_t rest = std::max(0_B, size - mtu).count();
  const auto frame_time = [&](Bytes payload) {
    return payload == 0_B ? Time() : framing.duration(framing.data_frame(payload, false), slowest);
  };
  return time + frame_time(mtu) * (rest / mtu.count()) + frame_time(Bytes(rest % mtu.count()));
}

RequestSummary summarise_requests(const Job& job) {
  const std::vector<Time> latencies = job.records().request_latencies();
  if (latencies.empty()) return {};
  const Time target = job.traits().latency_target.value_or(kNever);
  const auto within = std::ranges::count_if(latencies, [&](Time time) { return time <= target; });
  return {latencies.size(), summarise_times(latencies),
          static_cast<double>(within) / static_cast<double>(latencies.size())};
}

std::vector<FlowResult> flows_of(const Scenario& scenario, Routing& routing,
                                 const TrafficPlan& plan, const Job& job,
                                 std::span<const Bytes> partly_delivered) {
  std::vector<FlowResult> flows;
  const std::vector<FlowRecord> records = job.flows(partly_delivered);
  flows.reserve(records.size());
  for (const FlowRecord& record : records) {
    const QueuePairSpec& qp = plan.queue_pairs[record.qp];
    FlowResult& flow = flows.emplace_back(FlowResult{qp.rank, qp.peer_rank, record});
    if (job.traits().independent_flows && record.end != kNever) {
      flow.slowdown = std::max(
          1.0, (record.end - record.start).over(time_alone(scenario, routing, qp, record.size)));
    }
  }
  return flows;
}

// From the first of them to the last.
Time span_of(std::span<const FlowResult> flows, Time end) {
  Time last;
  for (const FlowResult& flow : flows) last = std::max(last, std::min(end, flow.record.end));
  return last - flows.front().record.start;
}

void add_rates(const Topology& topology, const Job& job, Time elapsed, WorkloadResult& result) {
  const PatternTraits& traits = job.traits();
  const double share_done =
      result.completion ? 1 : result.summary.delivered.over(job.total_payload());
  const double size = traits.is_of_programs
                          ? result.summary.delivered.over(1_B)
                          : traits.size.over(1_B) * job.spec().iterations * share_done;
  const double on_the_bus = traits.independent_flows || traits.is_of_programs
                                ? busiest_ranks_bytes(result.flows).over(1_B)
                                : size * traits.bus_factor;
  result.algbw_bytes_per_s = size / elapsed.over(1_s);
  result.busbw_bytes_per_s = on_the_bus / elapsed.over(1_s);
  // Flags take a NIC's time, but are not data.
  const Bytes with_flags(std::llround(on_the_bus * traits.wire_ratio));
  if (const std::optional<Time> least = least_time_on_nics(topology, result.flows, with_flags))
    result.efficiency = least->over(elapsed) / traits.wire_ratio;
}

}  // namespace

void summarise_jobs(const Scenario& scenario, const TrafficPlan& plan, const std::deque<Job>& jobs,
                    const Fabric& fabric, const CommandFlows& of_commands, RunResult& result) {
  Routing healthy(scenario.topology);
  const std::vector<Bytes> partly_delivered = fabric.partly_delivered(result.duration);
  std::vector<FlowResult> all;
  for (const Job& job : jobs) {
    WorkloadResult& workload = result.workloads.emplace_back();
    const bool has_commands = job.spec().pattern->commands() != nullptr;
    workload.flows = has_commands ? of_commands(result.workloads.size() - 1)
                                  : flows_of(scenario, healthy, plan, job, partly_delivered);
    workload.summary = summarise_flows(workload.flows);
    workload.size = has_commands ? workload.summary.delivered : job.traits().size;
    workload.requests = summarise_requests(job);
    all.insert(all.end(), workload.flows.begin(), workload.flows.end());
    if (job.started_at() == kNever) continue;
    const bool is_timed_by_flows = job.traits().is_of_programs && !workload.flows.empty();
    const Time end = std::min(result.duration, job.finished_at());
    const Time elapsed = is_timed_by_flows ? span_of(workload.flows, end) : end - job.started_at();
    if (job.finished_at() != kNever)
      workload.completion = is_timed_by_flows ? elapsed : job.finished_at() - job.started_at();
    workload.iterations_done = job.iterations_done();
    if (job.iterations_done() > 0) {
      workload.iterating =
          is_timed_by_flows ? elapsed : job.last_iteration_ended_at() - job.started_at();
      workload.settled_iteration = is_timed_by_flows ? elapsed : job.settled_iteration();
    }
    if (const ScriptRunner* scripts = job.scripts()) {
      workload.compute = scripts->accounts().longest_compute();
      workload.ranks = scripts->accounts().totals();
      workload.timeline = scripts->timeline();
    }
    add_rates(scenario.topology, job, std::max(Time(1), elapsed), workload);
  }
  result.flows = summarise_flows(all);
}

}  // namespace weir
