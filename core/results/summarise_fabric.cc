#include <algorithm>

#include "weir/core/results/summarise.h"

namespace weir {
namespace {

void merge(CongestionSummary& into, const CongestionSummary& part) {
  into.drops += part.drops;
  into.ecn_marks += part.ecn_marks;
  into.pause_frames += part.pause_frames;
  into.pause_share = std::max(into.pause_share, part.pause_share);
  into.queue_peak = std::max(into.queue_peak, part.queue_peak);
  into.queue_delay_p99 = std::max(into.queue_delay_p99, part.queue_delay_p99);
  into.departures += part.departures;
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
  lane.departures = queue.data_delays().count();
  return lane;
}

}  // namespace

void summarise_fabric(const Scenario& scenario, Fabric& fabric, RunResult& result) {
  const Topology& topology = scenario.topology;
  std::array<CongestionSummary, kPriorities> by_priority;
  for (PortId id = 0; id < topology.port_count(); ++id) {
    const PortCounters& counters = fabric.port(id).counters();
    PortResult port{id, std::min(1.0, counters.busy.over(result.duration)), {}};
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      const CongestionSummary lane =
          summarise_lane(topology, fabric, id, priority, result.duration);
      merge(by_priority[priority], lane);
      merge(port.congestion, lane);
    }
    merge(result.fabric, port.congestion);
    if (port.utilisation > 0 || port.congestion.drops > 0 || port.congestion.pause_share > 0) {
      result.ports.push_back(port);
    }
    result.paused_ports += port.congestion.pause_share > 0 ? 1 : 0;
    result.mean_utilisation += port.utilisation / topology.port_count();
    result.max_utilisation = std::max(result.max_utilisation, port.utilisation);
    result.data_packet_hops += counters.data_packets;
    for (size_t reason = 0; reason < kDropReasonNames.size(); ++reason) {
      result.drops_by_reason[reason] += counters.drops_by_reason[reason];
    }
    if (topology.is_nic(id)) result.cnps += fabric.nic(id).cnps_sent();
  }
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    const Priority second = scenario.switching.second_lanes[traffic_class.priority];
    if (second != traffic_class.priority)
      merge(by_priority[traffic_class.priority], by_priority[second]);
    const DelayHistogram latencies = fabric.latencies(traffic_class.priority);
    result.classes.push_back({by_priority[traffic_class.priority], latencies.percentile(0.5),
                              latencies.percentile(0.99), latencies.percentile(0.999),
                              latencies.longest(), latencies.count()});
  }
  result.transport = fabric.transport_counters();
  result.trims = fabric.trims();
}

}  // namespace weir
