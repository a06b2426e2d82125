#include "weir/core/metrics/summarise.h"

#include <fmt/format.h>

#include <algorithm>

namespace weir {
namespace {

FlowSummary summarise_flows(const std::vector<FlowRecord>& records) {
  FlowSummary summary;
  summary.started = records.size();
  std::vector<Time> times;
  __int128 sum = 0;
  for (const FlowRecord& record : records) {
    if (record.end == kNever) continue;
    times.push_back(record.end - record.start);
    sum += times.back().count();
    summary.payload += record.size;
  }
  summary.completed = times.size();
  if (times.empty()) return summary;
  std::ranges::sort(times);
  const auto nearest_rank = [&](size_t percent) {
    return times[(times.size() * percent + 99) / 100 - 1];
  };
  summary.fct_mean = Time(static_cast<int64_t>(sum / times.size()));
  summary.fct_p50 = nearest_rank(50);
  summary.fct_p99 = nearest_rank(99);
  summary.fct_max = times.back();
  return summary;
}

WorkloadResult summarise_job(const Topology& topology, const TrafficPlan& plan, const Job& job) {
  WorkloadResult result;
  result.summary = summarise_flows(job.flows());
  Rate line_rate;
  for (const FlowRecord& record : job.flows()) {
    const QueuePairSpec& qp = plan.queue_pairs[record.qp];
    result.flows.push_back({topology.port(qp.nic).node, topology.port(qp.peer_nic).node, record});
    line_rate = std::max(line_rate, topology.port(qp.nic).link.rate);
  }
  if (job.finished_at() == kNever) return result;

  const WorkloadSpec& spec = job.spec();
  const BandwidthBasis basis = spec.pattern->bandwidth_basis();
  result.completion = job.finished_at() - job.started_at();
  result.algbw_bytes_per_s = basis.size.over(1_B) * spec.iterations / result.completion->over(1_s);
  result.busbw_bytes_per_s = result.algbw_bytes_per_s * basis.bus_factor;
  result.efficiency = result.busbw_bytes_per_s * 8 / static_cast<double>(line_rate.count());
  return result;
}

void merge(CongestionSummary& into, const CongestionSummary& part) {
  into.drops += part.drops;
  into.ecn_marks += part.ecn_marks;
  into.pause_frames += part.pause_frames;
  into.pause_share = std::max(into.pause_share, part.pause_share);
  into.queue_peak = std::max(into.queue_peak, part.queue_peak);
  into.queue_delay_p99 = std::max(into.queue_delay_p99, part.queue_delay_p99);
}

CongestionSummary summarise_lane(const Topology& topology, Fabric& fabric, PortId id,
                                 Priority priority, Time duration) {
  const Port& port = fabric.port(id);
  const FlowControlCounters pauses = port.flow_control().counters(duration, priority);
  CongestionSummary lane;
  lane.drops = port.counters().drops_by_priority[priority];
  lane.pause_frames = pauses.pause_frames;
  lane.pause_share = pauses.paused.over(duration);
  if (topology.is_nic(id)) return lane;
  EgressQueue& queue = fabric.switch_port(id).queue(priority);
  lane.ecn_marks = queue.marks();
  lane.queue_peak = queue.take_watermark(WatermarkReader::summary);
  lane.queue_delay_p99 = queue.data_delays().percentile(0.99);
  return lane;
}

}  // namespace

void summarise_jobs(const Scenario& scenario, const TrafficPlan& plan, const std::deque<Job>& jobs,
                    RunResult& result) {
  std::vector<FlowRecord> all;
  for (const Job& job : jobs) {
    result.workloads.push_back(summarise_job(scenario.topology, plan, job));
    all.insert(all.end(), job.flows().begin(), job.flows().end());
  }
  result.flows = summarise_flows(all);
}

void summarise_fabric(const Scenario& scenario, Fabric& fabric, RunResult& result) {
  const Topology& topology = scenario.topology;
  std::array<CongestionSummary, kPriorities> by_priority;
  for (PortId id = 0; id < topology.port_count(); ++id) {
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      merge(by_priority[priority], summarise_lane(topology, fabric, id, priority, result.duration));
    }
    const PortCounters& counters = fabric.port(id).counters();
    result.data_packet_hops += counters.data_packets;
    for (size_t reason = 0; reason < kDropReasonNames.size(); ++reason) {
      result.drops_by_reason[reason] += counters.drops_by_reason[reason];
    }
    if (topology.is_nic(id)) result.cnps += fabric.nic(id).cnps_sent();
  }
  for (const CongestionSummary& summary : by_priority) merge(result.fabric, summary);
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    result.classes.push_back(by_priority[traffic_class.priority]);
  }
  result.transport = fabric.transport_counters();
}

std::string describe_drops(const Topology& topology, const Fabric& fabric) {
  static constexpr std::array<std::string_view, kDropReasonNames.size()> kCauses{
      "its queue was full", "its PFC headroom was full", "the switch had no route for them",
      "its link was down", "its link lost them"};
  uint64_t most = 0;
  std::string description;
  for (PortId id = 0; id < topology.port_count(); ++id) {
    for (size_t reason = 0; reason < kCauses.size(); ++reason) {
      const uint64_t drops = fabric.port(id).counters().drops_by_reason[reason];
      if (drops <= most) continue;
      most = drops;
      description = fmt::format("Port {} dropped {} packets because {}", topology.port_name(id),
                                drops, kCauses[reason]);
    }
  }
  return description;
}

}  // namespace weir
